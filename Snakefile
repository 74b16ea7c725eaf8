from evsel.workflow import RULES


include: RULES
