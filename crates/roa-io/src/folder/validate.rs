//! Testing a folder's region on fresh runs or held-out logs.

use super::experiments::Runner;
use super::job::{JobRecord, Status};
use super::origin::{Origin, Source, Task};
use super::session::{Session, read_job};
use super::{Folder, MODEL, Reuse, VALIDATION, Validated, logs, marks};
use crate::error::at;
use crate::executor::BuiltIn;
use crate::{Error, Executor, Problem, files};
use roa_core::{Evidence, LearnSettings, Model, Observation, Observer, Proposal, RiskyTrials};
use roa_logs::{Data, LogRun, Logs, fingerprint};
use roa_sim::{Experiment, Simulator};
use std::collections::{BTreeSet, HashMap};
use std::fs::File;
use std::path::{Path, PathBuf};

/// The most runs of each kind in one validation.
const MAX_TRIALS: usize = 100_000;
/// The most numbers in all its runs, which then take 4 GB of memory and 10 GB of disk.
const MAX_NUMBERS: f64 = 5e8;
/// The stages under which the random runs and the aimed ones are stored.
const RANDOM: usize = 0;
const EDGE: usize = 1;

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

impl Folder {
    /// Tests the region on fresh runs of `executor`, or of the problem's built-in simulator.
    ///
    /// The runs are kept under `validation/`, and resumed as those of learning are. A validation
    /// that is cancelled has no result, since the runs that it lacks may hold a loss.
    pub fn validate(
        &self,
        trials: Trials,
        executor: Option<&dyn Executor>,
        observer: &dyn Observer,
    ) -> Result<Validated, Error> {
        self.validate_aimed(trials, None, executor, observer)
    }

    /// The same with up to `edge` further runs, aimed at the weakest places of the region's edge.
    ///
    /// Without a number, the built-in simulator gets a few dozen. An executor, which may drive a rig, gets none.
    pub fn validate_aimed(
        &self,
        trials: Trials,
        edge: Option<usize>,
        executor: Option<&dyn Executor>,
        observer: &dyn Observer,
    ) -> Result<Validated, Error> {
        let subject = Subject::lock(self, observer)?;
        let Subject { model, problem, .. } = &subject;
        let usual = RiskyTrials::usual(model, trials.inside, executor.is_some()).edge;
        let (source, executor): (_, &dyn Executor) = match (executor, problem.equations()) {
            (Some(executor), _) => (Source::simulator(executor.identity(), problem), executor),
            (None, Err(error)) => return Err(Error::NothingToSimulate(error)),
            // With inputs, the system is the closed loop that the model stores.
            (None, Ok(equations)) if !equations.inputs.is_empty() => {
                let simulator = Simulator::new(model, model.domain().clone(), problem.noise());
                (Source::built_in(problem), &BuiltIn(simulator.with_jitter(problem.jitter())))
            }
            (None, Ok(_)) => (Source::built_in(problem), &BuiltIn(problem.simulator()?)),
        };
        let mut session = subject.begin(trials, edge.unwrap_or(usual), source, observer)?;
        let total = session.job.runs.len();
        Runner::new(&mut session, executor, total, observer).run()?;
        if observer.cancelled() {
            return Err(Error::Interrupted);
        }
        let runs = session.job.observations(&session.root, 0)?;
        let (random, aimed) = runs.split_at(runs.partition_point(|run| run.stage == RANDOM));
        subject.judge([random, aimed], &session.root, session.messages, observer)
    }

    /// Tests the region on log files, and the logs in folders. Runs that it was learned from are refused.
    pub fn validate_logs(
        &self,
        paths: &[impl AsRef<Path>],
        observer: &dyn Observer,
    ) -> Result<Validated, Error> {
        self.validate_data(Data::paths(paths, &[]), observer)
    }

    /// The same for any data, some of which may be marked as failed.
    pub fn validate_data(
        &self,
        data: Vec<Data>,
        observer: &dyn Observer,
    ) -> Result<Validated, Error> {
        let subject = Subject::lock(self, observer)?;
        let mut logs = logs::read(&subject.problem, data, observer)?;
        let job = read_job(&self.root)?;
        marks::check(&subject.problem, &logs.runs, job.as_ref())?;
        marks::apply(&subject.problem, &mut logs.runs);
        if let Some(job) = job {
            subject.check_held_out(job, &logs)?;
        }
        // A copy would count as another trial.
        let copies = logs.drop_copies(HashMap::new());
        let notes = logs::lines(&[logs.notes, copies].concat());
        let identity =
            |run: &LogRun| run.fingerprint.clone() + if run.marked_failed { " failed" } else { "" };
        let hashes: BTreeSet<_> = logs.runs.iter().map(identity).collect();
        let place = subject.place(&Vec::from_iter(hashes).join(" "));
        let runs: Vec<Observation> = logs.runs.into_iter().map(logs::observation).collect();
        subject.judge([&runs, &[]], &place, notes, observer)
    }
}

/// The result under test, which no other job can change meanwhile.
struct Subject<'a> {
    root: &'a Path,
    model: Model,
    model_sha256: String,
    problem: Problem,
    _lock: File,
}

impl<'a> Subject<'a> {
    fn lock(folder: &'a Folder, observer: &dyn Observer) -> Result<Self, Error> {
        // A folder with no result is refused before a lock is left in it.
        folder.model()?;
        let (root, path) = (&folder.root, folder.root.join(MODEL));
        let lock = files::lock(root, observer)?;
        let (model, problem) = (folder.model()?, folder.problem()?);
        if model.evidence() == Evidence::None {
            return Err(Error::NoRegion(root.clone()));
        }
        if model.space().names() != problem.space().names() {
            return Err(problem.fault(format!("its states are not those of {MODEL}")).into());
        }
        let model_sha256 = files::hash_file(&path).map_err(at(&path))?;
        Ok(Self { root, model, model_sha256, problem, _lock: lock })
    }

    /// The folder of the validation whose runs `identity` tells from others.
    fn place(&self, identity: &str) -> PathBuf {
        let name = files::hash(format!("{} {identity}", self.model_sha256));
        self.root.join(VALIDATION).join(&name[..8])
    }

    /// Takes the folder of these trials, with a request stored for each.
    fn begin(
        &self,
        trials: Trials,
        edge: usize,
        source: Source,
        observer: &dyn Observer,
    ) -> Result<Session, Error> {
        let settings = LearnSettings { seed: trials.seed, ..self.problem.learn_settings() };
        let experiments = self.experiments(trials, &settings)?;
        let place = self.earlier(&experiments, &source).unwrap_or_else(|| {
            self.place(&format!("{} {}", serde_json::json!(experiments), source.describe()))
        });
        let origin = Origin::new(&self.problem, source, trials.seed, Task::Validate);
        // What can still differ is a simulator that was edited, or whose runs were voided as wrong.
        let goes_on =
            |job: JobRecord| job.origin.difference(&origin).is_none() && !job.has(Status::Void);
        let reuse = if read_job(&place)?.is_none_or(goes_on) { Reuse::Check } else { Reuse::Fresh };
        let mut session = Folder { root: place, reuse }.begin(&self.problem, origin, observer)?;
        let aimed = self.model.edge_trials(&settings, edge);
        for (stage, experiments) in [(RANDOM, experiments), (EDGE, aimed)] {
            let stored = session.job.runs.iter().filter(|entry| entry.stage == stage).count();
            let proposal = |experiment| Proposal { experiment, stage, risk: None };
            session.request(experiments.into_iter().skip(stored).map(proposal).collect())?;
        }
        Ok(session)
    }

    /// The folder of an earlier validation that asked `source` for the same random runs.
    fn earlier(&self, experiments: &[Experiment], source: &Source) -> Option<PathBuf> {
        let is_it = |job: JobRecord| {
            let random = job.runs.iter().filter(|entry| entry.stage == RANDOM);
            job.origin.source.describe() == source.describe()
                && random.filter_map(|entry| entry.request.as_ref()).eq(experiments)
        };
        let places = std::fs::read_dir(self.root.join(VALIDATION)).ok()?.flatten();
        places
            .map(|entry| entry.path())
            .find(|place| read_job(place).ok().flatten().is_some_and(is_it))
    }

    fn experiments(
        &self,
        trials: Trials,
        settings: &LearnSettings,
    ) -> Result<Vec<Experiment>, Error> {
        let Trials { inside, outside, .. } = trials;
        if inside.max(outside) > MAX_TRIALS {
            let cause = format!("a validation has at most {MAX_TRIALS} runs of each kind");
            return Err(Error::folder(self.root, cause));
        }
        let experiments = self.model.trials(settings, inside, outside);
        if let Some(Experiment { start, dt, horizon, .. }) = experiments.first() {
            let (count, rows) = (experiments.len(), (horizon / dt).round() + 1.0);
            let most = (MAX_NUMBERS / (rows * (start.len() + 1) as f64)) as usize;
            if count > most {
                let cause = format!(
                    "{count} runs of {rows} rows are too many: a validation may hold {} million numbers, which is {most} such runs. Ask for fewer, or set a longer `dt` or a shorter `horizon` under [experiments] in the folder's problem.toml",
                    MAX_NUMBERS / 1e6
                );
                return Err(Error::folder(self.root, cause));
            }
        }
        Ok(experiments)
    }

    /// Refuses logs that `job` learned from, or that are in other units than its own.
    fn check_held_out(&self, mut job: JobRecord, logs: &Logs) -> Result<(), Error> {
        roa_logs::merge_units(&mut job.units, logs.units.clone(), self.problem.layout())
            .map_err(|cause| Error::folder(self.root, cause))?;
        let mut learned = HashMap::new();
        for (entry, run) in job.told(0).zip(job.observations(self.root, 0)?) {
            learned.extend(run.trajectory.map(|run| (fingerprint(&run), entry)));
        }
        for log in &logs.runs {
            if let Some(entry) = learned.get(&log.fingerprint) {
                let (name, file) = (&log.name, entry.file(Status::Done));
                let cause =
                    format!("{name} is not held out: the region was learned from it, as {file}");
                return Err(Error::folder(self.root, cause));
            }
        }
        Ok(())
    }

    fn judge(
        &self,
        [random, aimed]: [&[Observation]; 2],
        place: &Path,
        mut messages: Vec<String>,
        observer: &dyn Observer,
    ) -> Result<Validated, Error> {
        let mut validation = self.model.validate(random, observer)?.ok_or(Error::Interrupted)?;
        validation.edge = self.model.judge_all(aimed, observer)?.ok_or(Error::Interrupted)?;
        messages.push(roa_report::evidence(&self.model));
        Validated::save(place, validation, &self.model_sha256, messages)
    }
}
