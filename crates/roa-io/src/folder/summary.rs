//! `summary.json`: a result for scripts to read, with each kind of knowledge kept apart.

use super::job::{Entry, JobRecord, Status};
use roa_core::{Cause, Coverage, Evidence, Extent, Flaw, Model, Outcome, Verdict};
use roa_report::Provenance;
use serde::Serialize;
use serde_json::{Value, json};

pub(super) fn describe(outcome: &Outcome, provenance: &Provenance, job: &JobRecord) -> Value {
    let Outcome { model, findings } = outcome;
    let region = (model.evidence() != Evidence::None).then(|| model.extent());
    let volume = region.as_ref().map_or(0.0, |region| region.volume);
    let bounds = |extent: &Extent| by_name(model, &extent.bounds);
    let target_set = model.target_level().map(|level| {
        let inner = model.extent_below(level);
        json!({"level": level, "volume": inner.volume, "bounds": bounds(&inner)})
    });
    let rests = model.has_equilibrium();
    let eigenvalues =
        model.linearisation().filter(|_| rests).map_or(Vec::new(), |linear| linear.eigenvalues);
    json!({
        "evidence": model.evidence(),
        "cause": findings.cause.as_ref().map(Cause::code),
        "reason": roa_report::reason(outcome),
        "equilibrium": rests.then(|| by_name(model, model.equilibrium())),
        "controller": controller(model),
        "eigenvalues": each(&eigenvalues, |(real, imaginary)| json!({"real": real, "imaginary": imaginary})),
        "level": model.level(),
        "lyapunov": region.as_ref().map(|_| model.lyapunov().describe()),
        "volume": volume,
        "share_of_ranges": volume / model.domain().volume(),
        "bounds": region.as_ref().map(bounds),
        "coverage": findings.coverage.map(|coverage| coverage.share),
        "basin": findings.coverage.map(|Coverage { basin, reach, .. }| {
            json!({"share_of_ranges": basin, "reach_along_rays": reach})
        }),
        "limited_by": findings.limit,
        "flaws": each(&findings.flaws, |flaw| {
            json!({"code": flaw.code(), "runs": flaw.runs(), "message": roa_report::flaw(model, flaw)})
        }),
        "next_starts": next_starts(outcome),
        "interrupted": findings.interrupted,
        "target_set": target_set,
        "experiments": job.with(Status::Done).count(),
        "failed_experiments": job.with(Status::Failed).count(),
        "stop": findings.stop,
        "observed": observed(outcome, job),
        "proved": proved(outcome),
        "uncertain": uncertain(outcome),
        "stages": each(&findings.stages, |stage| {
            json!({"label": stage.label, "experiments": stage.experiments, "volume": stage.volume})
        }),
        "notes": ([&findings.notes[..], &provenance.notes].concat()),
        "method": job.origin.task.to_string(),
        "seed": findings.seed,
        "version": provenance.version,
        "files": each(&provenance.files, |file| json!({"name": file.name, "sha256": file.sha256})),
    })
}

/// The starts from which runs would show what was never disturbed.
fn next_starts(Outcome { model, findings }: &Outcome) -> Value {
    let starts = findings.flaws.iter().flat_map(|flaw| match flaw {
        Flaw::Unexcited(unexcited) => &unexcited.starts[..],
        _ => &[],
    });
    starts.map(|start| by_name(model, start)).collect()
}

/// The policy's form, and for each input its value and its slopes at the equilibrium.
fn controller(model: &Model) -> Option<Value> {
    let (policy, centre) = (model.dynamics().policy()?, model.equilibrium());
    let slopes = model.input_function()?.jacobian().values(centre);
    let laws = policy.trim().iter().zip(slopes.chunks(centre.len()));
    let laws = laws.map(|(trim, gain)| json!({"trim": trim, "gain": by_name(model, gain)}));
    let inputs: Value = model.input_names().into_iter().zip(laws).collect();
    Some(json!({"policy": policy.describe(), "inputs": inputs}))
}

/// What the runs show without any model.
fn observed(Outcome { findings, .. }: &Outcome, job: &JobRecord) -> Value {
    // The learner takes the runs in stage by stage.
    let mut entries: Vec<&Entry> = job.told(0).collect();
    entries.sort_by_key(|entry| entry.stage);
    let runs = entries.iter().zip(&findings.runs).map(|(entry, run)| {
        json!({
            "number": entry.number,
            "name": run.name,
            "file": entry.file(entry.status),
            "stage": run.stage,
            "verdict": run.verdict,
        })
    });
    let voided =
        job.with(Status::Void).map(|entry| json!({"number": entry.number, "name": entry.name()}));
    json!((!findings.runs.is_empty()).then(|| json!({
        "returned": findings.count(Verdict::Returned),
        "escaped": findings.count(Verdict::Escaped),
        "settled": findings.count(Verdict::Settled),
        "undecided": findings.count(Verdict::Undecided),
        "boundary_observed": findings.boundary_observed(),
        "runs": runs.collect::<Value>(),
        "voided": voided.collect::<Value>(),
    })))
}

fn proved(Outcome { model, findings }: &Outcome) -> Value {
    let field = match model.evidence() {
        Evidence::Proved => "given",
        Evidence::ProvedForModel => "learned",
        _ => return Value::Null,
    };
    json!({"field": field, "level": model.level(), "boxes": findings.boxes})
}

/// What is only as good as the fit.
fn uncertain(Outcome { model, findings }: &Outcome) -> Value {
    json!(model.dynamics().is_learned().then(|| json!({
        "noise": by_name(model, &findings.noise),
        "equations": findings.equations,
        "judged_over_swings": findings.by_swings,
    })))
}

fn by_name(model: &Model, values: &[impl Serialize]) -> Value {
    model.space().names().into_iter().zip(values.iter().map(|value| json!(value))).collect()
}

fn each<T>(items: &[T], describe: impl Fn(&T) -> Value) -> Value {
    items.iter().map(describe).collect()
}
