# The rules of an evsel analysis. Every output's name holds a digest of what it depends on, so the
# rules need no params: Snakemake sees a change as a missing file.

import gc

gc.freeze()  # The imports below would make the collector visit all of Snakemake's objects.

from evsel.steps.order import beside_training, steps_between
from evsel.steps.plan import toy_files
from evsel.storage import code_version
from evsel.workflow.spreading import OUTCOME, before_report, is_spread, local_cores, outcomes
from evsel.workflow.start import cancel_timers, start
from evsel.workflow.terminal import show_headline, show_mistakes

PLAN, STEP = start(workflow)
CORES = local_cores(workflow)
BESIDE = beside_training(PLAN, CORES)
MAIN_RESULTS = [PLAN.results / "report.html", PLAN.results / "summary.json"]
IS_CONCLUDED = is_spread(workflow) or PLAN.result.exists()
LAST_MESSAGE = "Writing the report" if IS_CONCLUDED else "Choosing the cut and writing the report"


def threads_of(step):
    """The training lends a core to the steps beside it."""
    if step.name == "train" and BESIDE:
        return CORES - 1
    return step.most_cores or (1 if step.name in BESIDE else CORES)


def workers_of(step):
    """Steps that share the cores still start a worker for each, since either may end last."""
    return lambda wildcards, threads: threads if step.most_cores else max(threads, CORES)


onsuccess:
    show_headline(PLAN)
    cancel_timers()


onerror:
    show_mistakes(PLAN)


rule all:
    default_target: True
    input:
        PLAN.published,
        MAIN_RESULTS,


if PLAN.settings.toy_folder:

    rule toys:
        output:
            toy_files(PLAN.settings),
        threads: CORES
        params:
            version=f"{code_version()} {PLAN.analysis.toys.set} {PLAN.analysis.toys.seed}",
        message:
            "Generating toy events"
        shell:
            "{STEP} toys {threads}"


rule read:
    output:
        OUTCOME,
    message:
        "Reading batch {wildcards.batch}"
    shell:
        "{STEP} read {threads} {wildcards.batch:q}"


rule events:
    input:
        toy_files(PLAN.settings),
        lambda _: outcomes(workflow, PLAN),
    output:
        PLAN.catalogue,
    threads: CORES
    message:
        "Selecting events"
    shell:
        "{STEP} events {threads}"


for step in steps_between(PLAN):

    rule:
        name:
            step.name
        input:
            step.needs,
        output:
            step.product,
        threads: threads_of(step)
        resources:
            workers=workers_of(step),
        message:
            step.message
        shell:
            "{STEP} {rule} {resources.workers}"


# As a queued job, the report of an interrupted run could later replace that of a newer one.
# On one machine it concludes as well, which saves starting a process.
rule report:
    input:
        lambda _: before_report(workflow, PLAN),
        PLAN.drawn,
    output:
        PLAN.published,
        # Snakemake would otherwise delete the last report before the cut is known to be possible.
        [update(path) for path in MAIN_RESULTS],
    localrule: True
    threads: CORES
    message:
        LAST_MESSAGE
    shell:
        "{STEP} report {threads}"
