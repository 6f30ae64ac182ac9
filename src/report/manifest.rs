//! What was run, on what and by what, and the hash of everything that went in or came out.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::experiment::{Outcome, Outputs, Run, Store};

pub const FILE: &str = "manifest.json";

fn runs(runs: &[Run]) -> Value {
    let entry = |run: &Run| {
        let record = run.record();
        json!({
            "budget": run.job.budget,
            "seed": run.job.seed,
            "spp": record.spp,
            "round": record.round,
            "build": record.build.id(),
            "image": record.image,
        })
    };
    runs.iter().map(entry).collect()
}

pub fn json(outcome: &Outcome, outputs: &Outputs) -> String {
    let plan = outcome.plan;
    let cases = plan.cases.iter().zip(&outcome.runs).map(|(case, own)| {
        json!({
            "scene": plan.scenes[case.scene].0,
            "variant": case.variant,
            "threads": case.threads,
            "settings": case.settings,
            "fingerprint": case.ladder.fingerprint,
            "reference": case.reference,
            "runs": runs(own),
        })
    });
    let references = plan.references.iter().zip(&outcome.pieces).map(|(reference, pieces)| {
        json!({
            "scene": plan.scenes[reference.scene].0,
            "settings": reference.settings,
            "fingerprint": reference.ladder.fingerprint,
            "pinned": reference.is_pinned,
            "builds": pieces.iter().map(|piece| &piece.record().build).collect::<BTreeSet<_>>(),
            "pieces": runs(pieces),
        })
    });
    let cpus: BTreeSet<_> =
        outcome.all_runs().map(|run| &run.record().cpu).filter(|cpu| !cpu.is_empty()).collect();
    let manifest = json!({
        "version": Store::VERSION,
        "title": plan.presentation.title,
        "kind": plan.kind,
        "quick": plan.provenance.is_quick,
        "missing_jobs": outcome.missing(),
        "abbe": plan.build,
        "cpus": cpus,
        "hash": "BLAKE3",
        "inputs": plan.provenance.inputs,
        "outputs": outputs.hashes(),
        "presentation": plan.presentation,
        "experiment": plan.provenance.text,
        "scenes": plan.scenes.iter().cloned().collect::<serde_json::Map<_, _>>(),
        "references": references.collect::<Value>(),
        "cases": cases.collect::<Value>(),
    });
    format!("{manifest:#}\n")
}
