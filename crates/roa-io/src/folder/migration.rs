//! Reading the `job.json` of earlier releases. The spellings here are theirs, and never change.

use super::job::FORMAT;
use super::plan::Plan;
use crate::files;
use roa_core::{Method, PaperVariant, State};
use serde_json::{Value, json};

/// Brings a stored job to the present format.
pub(super) fn upgrade(job: &mut Value) -> Result<(), String> {
    match job["format"].as_u64() {
        Some(1) => from_format_1(job).ok_or_else(|| "it names no method that roa knows".to_owned()),
        Some(format) if format == u64::from(FORMAT) => Ok(()),
        _ => Err(format!(
            "its format is {}, and this version of roa reads formats 1 to {FORMAT}",
            job["format"]
        )),
    }
}

/// Format 1 had the method as words, and a hash for the plan.
fn from_format_1(job: &mut Value) -> Option<()> {
    let origin = job.get_mut("origin")?.as_object_mut()?;
    let task = match origin.remove("method")?.as_str()? {
        task @ ("certify" | "validate") => json!(task),
        "cautious" => json!({"learn": "cautious"}),
        "paper" => json!({"learn": {"paper": "regularised"}}),
        "paper, RoaSampling" => json!({"learn": {"paper": "roa-sampling"}}),
        ball => {
            let radius: f64 = ball.strip_prefix("paper, Ball(")?.strip_suffix(')')?.parse().ok()?;
            json!({"learn": {"paper": {"ball": radius}}})
        }
    };
    origin.insert("task".to_owned(), task);
    job["plan"] = json!({"sha256": job["plan"]});
    job["format"] = json!(2);
    Some(())
}

/// The hash that format 1 would have stored for `plan`.
pub(super) fn plan_hash(plan: &Plan) -> String {
    let Plan { states, method, seed, dt_and_horizon, risk, safe_radii, start_ranges } = plan;
    let state = |State { name, range, equilibrium, period, derivative_of, unit }: &State| {
        format!(
            "State {{ name: {name:?}, range: {range:?}, equilibrium: {equilibrium:?}, period: {period:?}, derivative_of: {derivative_of:?}, unit: {unit:?} }}"
        )
    };
    let states = states.iter().map(state).collect::<Vec<_>>().join(", ");
    let method = match method {
        Method::Cautious => "Cautious".to_owned(),
        Method::Paper(PaperVariant::Ball(radius)) => format!("Paper(Ball({radius:?}))"),
        Method::Paper(PaperVariant::RoaSampling) => "Paper(RoaSampling)".to_owned(),
        Method::Paper(PaperVariant::Regularised) => "Paper(Regularised)".to_owned(),
    };
    let protocol = dt_and_horizon.map_or("None".to_owned(), |[dt, horizon]| {
        format!("Some(Protocol {{ budget: 0, dt: {dt:?}, horizon: {horizon:?} }})")
    });
    files::hash(format!(
        "[{states}] LearnSettings {{ method: {method}, seed: {seed}, protocol: {protocol}, risk: {risk:?}, safe_radii: {safe_radii:?}, start_ranges: {start_ranges:?} }}"
    ))
}
