# The rules of an evsel analysis. Every output's name holds a digest of what it depends on, so the
# rules need no params: Snakemake sees a change as a missing file.

from evsel.steps.plan import CALIBRATED, toy_files
from evsel.storage import code_version
from evsel.workflow.spreading import OUTCOME, local_cores, outcomes
from evsel.workflow.start import cancel_timers, start
from evsel.workflow.terminal import show_headline, show_mistakes

PLAN, STEP = start(workflow)
CORES = local_cores(workflow)
BEFORE_REWEIGHTING = PLAN.calibrated / CALIBRATED if PLAN.calibrated else PLAN.catalogue
READY = PLAN.reweighted or BEFORE_REWEIGHTING
TRAINED = [PLAN.trained] if PLAN.classifiers else []

# On one machine, the survey and its plots run beside the training and fill the time that it leaves
# idle. The training lends them a core, yet starts a thread for each, since it usually ends last.
IS_BESIDE = bool(TRAINED) and CORES > 1 and PLAN.analysis.blinding != "above_cut"


def workers(wildcards, threads):
    return max(threads, CORES)


onsuccess:
    show_headline(PLAN)
    cancel_timers()


onerror:
    show_mistakes(PLAN)


rule all:
    default_target: True
    input:
        PLAN.published,
        PLAN.results / "report.html",
        PLAN.results / "summary.json",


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


if PLAN.reweighted:

    rule reweight:
        input:
            BEFORE_REWEIGHTING,
        output:
            directory(PLAN.reweighted),
        threads: CORES
        message:
            "Reweighting simulation to data"
        shell:
            "{STEP} reweight {threads}"


if PLAN.calibrated:

    rule calibrate:
        input:
            PLAN.catalogue,
        output:
            BEFORE_REWEIGHTING,
        threads: CORES
        message:
            "Calibrating"
        shell:
            "{STEP} calibrate {threads}"


rule train:
    input:
        READY,
    output:
        PLAN.trained,
    threads: CORES - 1 if IS_BESIDE else CORES
    resources:
        workers=workers,
    message:
        "Training and scoring"
    shell:
        "{STEP} train {resources.workers}"


if PLAN.probes:

    rule probe:
        input:
            PLAN.trained,
        output:
            PLAN.probes,
        threads: CORES
        message:
            "Checking the classifiers"
        shell:
            "{STEP} probe {threads}"


rule survey:
    input:
        READY,
        TRAINED if PLAN.analysis.blinding == "above_cut" else [],
    output:
        PLAN.survey,
    message:
        "Filling histograms"
    shell:
        "{STEP} survey 1"


rule draw:
    input:
        PLAN.survey,
    output:
        PLAN.drawn,
    threads: 1 if IS_BESIDE else CORES
    resources:
        workers=workers,
    message:
        "Drawing"
    shell:
        "{STEP} draw {resources.workers}"


if PLAN.explorations:

    rule explore:
        input:
            READY,
            TRAINED if PLAN.explores_scores else [],
        output:
            PLAN.explored,
        threads: min(CORES, len(PLAN.explorations))
        message:
            "Exploring"
        shell:
            "{STEP} explore {threads}"


rule conclude:
    input:
        PLAN.survey,
        [PLAN.explored] if PLAN.explorations else [],
        TRAINED,
        PLAN.probes or [],
    output:
        PLAN.result,
    threads: 2
    message:
        "Choosing and validating the cut"
    shell:
        "{STEP} conclude {threads}"


# As a queued job, the report of an interrupted run could later replace that of a newer one.
rule report:
    input:
        PLAN.result,
        PLAN.drawn,
    output:
        rules.all.input,
    localrule: True
    threads: CORES
    message:
        "Writing the report"
    shell:
        "{STEP} report {threads}"
