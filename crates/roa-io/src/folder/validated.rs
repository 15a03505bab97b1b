//! A validation's result, as a file and in words.

use crate::{Error, files};
use roa_core::{CONFIDENCE, Model, Tally, Trial, Validation, Verdict};
use std::path::{Path, PathBuf};

const FILE: &str = "validation.json";

/// A validation, as it was saved.
#[derive(Debug, Clone)]
pub struct Validated {
    /// The confusion matrix and the bound.
    pub validation: Validation,
    /// The file that holds them.
    pub path: PathBuf,
    /// What happened on the way, for the user to read.
    pub messages: Vec<String>,
}

impl Validated {
    /// Writes the file in the folder `place`.
    pub(super) fn save(
        place: &Path,
        validation: Validation,
        model_sha256: &str,
        messages: Vec<String>,
    ) -> Result<Self, Error> {
        let mut value = serde_json::json!(validation);
        value["confidence"] = CONFIDENCE.into();
        value["model_sha256"] = model_sha256.into();
        files::write_json(place, FILE, &value)?;
        Ok(Self { validation, path: place.join(FILE), messages })
    }

    /// The confusion matrix and the bound in plain words, without a final line break.
    pub fn describe(&self, model: &Model) -> String {
        /// The lost runs that are named; the file has them all.
        const NAMED: usize = 5;
        let Validation { inside, outside, failed, failure_bound, edge, counterexample, .. } =
            &self.validation;
        let row = |label: &str, Tally { returned, lost, undecided }: &Tally| {
            format!("{label:<18}{returned:>10}{lost:>10}{undecided:>11}")
        };
        let mut lines = vec![
            format!("{:<18}{:>10}{:>10}{:>11}", "", "returned", "lost", "undecided"),
            row("inside the region", inside),
            row("outside it", outside),
            String::new(),
        ];
        lines.extend(counterexample.iter().map(|state| {
            let state = model.space().describe(state);
            format!("The region is wrong: under its own equations, {state} does not return.")
        }));
        lines.extend(self.validation.losses().take(NAMED).map(|Trial { name, state, .. }| {
            format!("The region is wrong: {name} was lost from {}.", model.space().describe(state))
        }));
        lines.push(match inside.returned + inside.lost + inside.undecided {
            0 => "No run started inside the region, so it was not tested.".to_owned(),
            count => format!(
                "{} of {count} runs from the region returned. With {}% confidence, the failure rate of starts drawn like these is at most {:.2}% (Clopper-Pearson).",
                inside.returned,
                100.0 * CONFIDENCE,
                (1e4 * failure_bound).ceil() / 100.0
            ),
        });
        lines.extend((!edge.is_empty()).then(|| {
            let count = |is: fn(Verdict) -> bool| edge.iter().filter(|run| is(run.verdict)).count();
            format!(
                "Of {} further runs, aimed at the weakest places of its edge, {} returned and {} were lost.",
                edge.len(),
                count(|verdict| verdict == Verdict::Returned),
                count(Verdict::is_lost),
            )
        }));
        lines.extend((inside.undecided > 0).then(|| {
            "Undecided runs count as failures in that bound; longer runs would decide them."
                .to_owned()
        }));
        lines.extend(
            (*failed > 0).then(|| format!("{failed} experiments failed, and are not counted.")),
        );
        lines.push(format!("Details: {}", self.path.display()));
        lines.join("\n")
    }
}
