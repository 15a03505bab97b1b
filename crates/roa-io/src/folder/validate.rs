//! Testing a folder's region on fresh runs or held-out logs.

use super::experiments::Runner;
use super::job::{Origin, Source, Status};
use super::learn::built_in;
use super::runs::{Readings, samples_hash};
use super::session::{Session, read_job};
use super::{Folder, MODEL, Reuse};
use crate::error::at;
use crate::{Error, Executor, Problem, files};
use roa_core::{
    CONFIDENCE, Evidence, LearnSettings, Model, Observation, Observer, Proposal, Tally, Validation,
};
use roa_sim::Simulator;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

/// The most runs of each kind in one validation.
const MAX_TRIALS: usize = 100_000;

/// The fresh runs to make.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Trials {
    /// The starts in the region.
    pub inside: usize,
    /// The starts outside it, many of which will be lost.
    pub outside: usize,
    /// The seed of the starts and their noise.
    pub seed: u64,
}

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
    /// The confusion matrix and the bound in plain words, without a final line break.
    pub fn describe(&self, model: &Model) -> String {
        /// The lost runs that are named; the file has them all.
        const NAMED: usize = 5;
        let Validation { inside, outside, failed, failure_bound, trials } = &self.validation;
        let row = |label: &str, Tally { returned, lost, undecided }: &Tally| {
            format!("{label:<18}{returned:>10}{lost:>10}{undecided:>11}")
        };
        let mut lines = vec![
            format!("{:<18}{:>10}{:>10}{:>11}", "", "returned", "lost", "undecided"),
            row("inside the region", inside),
            row("outside it", outside),
            String::new(),
        ];
        let lost = trials.iter().filter(|trial| trial.inside && trial.verdict.is_lost());
        for trial in lost.take(NAMED) {
            let pairs = model.space().names().into_iter().zip(&trial.state);
            let pairs: Vec<_> = pairs.map(|(name, value)| format!("{name} = {value}")).collect();
            lines.push(format!(
                "The region is wrong: {} was lost from {}.",
                trial.name,
                pairs.join(", ")
            ));
        }
        lines.push(match inside.returned + inside.lost + inside.undecided {
            0 => "No run started inside the region, so it was not tested.".to_owned(),
            count => format!(
                "{} of {count} runs from the region returned. With {}% confidence, the failure rate of starts drawn like these is at most {:.2}% (Clopper-Pearson).",
                inside.returned,
                100.0 * CONFIDENCE,
                (1e4 * failure_bound).ceil() / 100.0
            ),
        });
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

impl Folder {
    /// Tests the region on fresh runs of `executor`, or of the problem's built-in simulator.
    ///
    /// The runs are kept under `validation/`, and resumed as those of learning are.
    pub fn validate(
        &self,
        trials: Trials,
        executor: Option<&dyn Executor>,
        observer: &dyn Observer,
    ) -> Result<Validated, Error> {
        if trials.inside.max(trials.outside) > MAX_TRIALS {
            return Err(Error::folder(
                &self.root,
                format!("a validation has at most {MAX_TRIALS} runs of each kind"),
            ));
        }
        let (_lock, model, problem, hash) = self.under_test(observer)?;
        let settings = LearnSettings { seed: trials.seed, ..problem.learn_settings() };
        let (source, executor): (_, &dyn Executor) = match (executor, problem.equations()) {
            (Some(executor), _) => (Source::simulator(executor.identity(), &problem), executor),
            (None, Err(mut error)) => {
                error.cause += ", so there is nothing to simulate. Give held-out logs with --data FILE, or a simulator with -- COMMAND";
                return Err(error.into());
            }
            // With inputs, the system is the closed loop that the model stores.
            (None, Ok(equations)) if !equations.inputs.is_empty() => {
                let field = roa_sim::batch_field(problem.space().dimension(), |states, rates| {
                    rates.copy_from_slice(&model.rates(states))
                });
                let simulator = Simulator::new(field, model.domain().clone(), problem.noise());
                (Source::built_in(&problem), &built_in(simulator))
            }
            (None, Ok(_)) => (Source::built_in(&problem), &built_in(problem.simulator()?)),
        };
        let place = self.validation_place(&format!("{hash} {trials:?} {}", source.describe()));
        let origin = Origin::new(&problem, source, trials.seed, "validate");
        // The folder's name is its identity. What still differs is a simulator that was edited.
        let same = read_job(&place)?.is_none_or(|job| job.origin.difference(&origin).is_none());
        let reuse = if same { Reuse::Check } else { Reuse::Fresh };
        let mut session = Session::begin(&place, &problem, origin, reuse, observer)?;
        if session.job.runs.is_empty() {
            let experiments = model.trials(&settings, trials.inside, trials.outside).into_iter();
            session.request(
                experiments
                    .map(|experiment| Proposal { experiment, stage: 0, risk: None })
                    .collect(),
            )?;
        }
        let total = session.job.runs.len();
        Runner::new(&mut session, executor, total, observer).run(&mut session)?;
        let validation = model
            .validate(&session.job.observations(&place, 0)?, observer)?
            .ok_or(Error::Interrupted)?;
        save(&place, validation, &hash, session.messages)
    }

    /// Tests the region on log files, and the logs in folders. Runs that it was learned from are refused.
    pub fn validate_logs(
        &self,
        paths: &[impl AsRef<Path>],
        observer: &dyn Observer,
    ) -> Result<Validated, Error> {
        let (_lock, model, problem, hash) = self.under_test(observer)?;
        self.validate_on(&model, &hash, Readings::from_files(&problem, paths)?, observer)
    }

    fn validate_on(
        &self,
        model: &Model,
        hash: &str,
        readings: Readings,
        observer: &dyn Observer,
    ) -> Result<Validated, Error> {
        let mut learned = HashMap::new();
        if let Some(job) = read_job(&self.root)? {
            for (entry, run) in job.told(0).zip(job.observations(&self.root, 0)?) {
                learned.extend(
                    run.trajectory.map(|run| (samples_hash(&run), entry.file(Status::Done))),
                );
            }
        }
        let Readings { mut runs, notes, .. } = readings;
        if let Some((run, file)) =
            runs.iter().find_map(|run| Some((run, learned.get(&run.log.samples_sha256)?)))
        {
            let cause = format!(
                "{} is not held out: the region was learned from it, as {file}",
                run.log.name
            );
            return Err(Error::folder(&self.root, cause));
        }
        // A copy would count as another trial.
        let mut seen = std::collections::BTreeSet::new();
        runs.retain(|run| seen.insert(run.log.samples_sha256.clone()));
        let runs: Vec<Observation> = runs.into_iter().map(|run| run.observation).collect();
        save(
            &self.validation_place(&format!("{hash} {seen:?}")),
            model.validate(&runs, observer)?.ok_or(Error::Interrupted)?,
            hash,
            notes,
        )
    }

    /// The lock, the model, its problem and the model's hash.
    fn under_test(
        &self,
        observer: &dyn Observer,
    ) -> Result<(std::fs::File, Model, Problem, String), Error> {
        self.model()?;
        let lock = files::lock(&self.root, observer)?;
        let (model, problem, path) = (self.model()?, self.problem()?, self.root.join(MODEL));
        if model.evidence() == Evidence::None {
            return Err(Error::NoRegion(self.root.clone()));
        }
        if model.space().names() != problem.space().names() {
            return Err(problem.fault(format!("its states are not those of {MODEL}")).into());
        }
        let hash = files::hash_file(&path).map_err(at(&path))?;
        Ok((lock, model, problem, hash))
    }

    fn validation_place(&self, identity: &str) -> PathBuf {
        self.root.join("validation").join(&files::hash(identity)[..8])
    }
}

fn save(
    place: &Path,
    validation: Validation,
    model: &str,
    messages: Vec<String>,
) -> Result<Validated, Error> {
    const NAME: &str = "validation.json";
    let mut value = serde_json::json!(validation);
    value["confidence"] = CONFIDENCE.into();
    value["model_sha256"] = model.into();
    files::write_json(place, NAME, &value)?;
    Ok(Validated { validation, path: place.join(NAME), messages })
}
