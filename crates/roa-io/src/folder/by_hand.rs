//! A rig run by hand: suggesting starts, adding runs, and voiding them.

use super::job::{Entry, Log, Status};
use super::origin::Source;
use super::session::Session;
use super::{Finished, Folder, logs, marks};
use crate::{Error, Problem, columns};
use roa_core::{LearnSettings, Learner, Observer, Proposal, Protocol, Stop};
use roa_logs::{Data, LogRun, Logs};
use std::io::{self, Write};
use std::path::Path;

/// The runs allowed beyond those of the logs, when the problem has no `[experiments]`.
const FURTHER_RUNS: usize = 70;
/// A log this short is no pattern for further runs.
const FEW_SAMPLES: usize = 8;
/// Keeps the pattern of a very long log within what a protocol may ask for.
const MOST_STEPS: usize = 1_000_000;

/// The starts to try next.
#[derive(Debug, Clone)]
pub struct Suggestions {
    names: Vec<String>,
    /// The experiments, in any order. It is empty when no more are wanted.
    pub proposals: Vec<Proposal>,
    /// What happened to the folder, and why there are no proposals if there are none.
    pub messages: Vec<String>,
}

impl Suggestions {
    /// Writes a row for each: the start, its `risk` (NaN until there is a model), `dt` and `horizon`.
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let names: Vec<&str> = self.names.iter().map(String::as_str).collect();
        let rows = self.proposals.iter().flat_map(|Proposal { experiment, risk, .. }| {
            let rest = [risk.unwrap_or(f64::NAN), experiment.dt, experiment.horizon];
            experiment.start.iter().copied().chain(rest)
        });
        let headers = columns::headers(&[], &names, &["risk", "dt", "horizon"]);
        columns::write(out, &headers, self.proposals.len(), &[&rows.collect::<Vec<_>>()])
    }
}

impl Folder {
    /// The starts to try next. They stay the same until runs are added or voided.
    ///
    /// `problem` starts a new folder. Without it, the folder's own problem file is used.
    pub fn suggest(
        &self,
        problem: Option<&Problem>,
        observer: &dyn Observer,
    ) -> Result<Suggestions, Error> {
        let mut session = Session::reopen(&self.root, problem, observer)?;
        let settings = session.hand_settings()?;
        session.problem.require_protocol(&settings)?;
        let (has_runs, has_result) = (session.job.spent() > 0, session.has_result());
        if has_runs && !has_result {
            session.messages = session.refresh(&settings, observer)?.messages;
        } else if !session.job.has(Status::Open) {
            let mut learner = session.learner(&settings)?;
            session.tell(&mut learner, 0)?;
            session.ask(&mut learner, observer)?;
        }
        if observer.cancelled() {
            return Err(Error::Interrupted);
        }
        Ok(Suggestions {
            names: session.problem.space().names().into_iter().map(str::to_owned).collect(),
            proposals: session.job.with(Status::Open).filter_map(Entry::proposal).collect(),
            messages: session.messages,
        })
    }

    /// Adds the runs in log files and folders, and learns again. Each stands for the nearest suggestion.
    ///
    /// Runs that the folder has already are skipped, and it is an error if all are.
    pub fn add(
        &self,
        problem: Option<&Problem>,
        paths: &[impl AsRef<Path>],
        observer: &dyn Observer,
    ) -> Result<Finished, Error> {
        self.add_data(problem, Data::paths(paths, &[]), observer)
    }

    /// The same for any data. [`Data::Failed`] also marks a run that the folder has already.
    pub fn add_data(
        &self,
        problem: Option<&Problem>,
        data: Vec<Data>,
        observer: &dyn Observer,
    ) -> Result<Finished, Error> {
        let mut session = Session::reopen(&self.root, problem, observer)?;
        let logs = logs::read(&session.problem, data, observer)?;
        session.add(logs, observer)
    }

    /// Takes runs out of the result and keeps them under `voided/`, or with `undo` puts them back.
    ///
    /// A run is given by its number, its name, or the file that it was added from.
    pub fn void(
        &self,
        runs: &[impl AsRef<str>],
        undo: bool,
        observer: &dyn Observer,
    ) -> Result<Finished, Error> {
        let mut session = Session::reopen(&self.root, None, observer)?;
        let (from, to) =
            if undo { (Status::Void, Status::Done) } else { (Status::Done, Status::Void) };
        let found = runs.iter().map(|run| session.find(run.as_ref(), from));
        let mut indices = found.collect::<Result<Vec<_>, _>>()?.concat();
        indices.sort_unstable();
        indices.dedup();
        for index in indices {
            session.mark(index, to)?;
            let entry = &session.job.runs[index];
            let place = self.root.join(entry.file(to));
            session.messages.push(format!("{} is now {}.", entry.name(), place.display()));
        }
        // The open suggestions rest on a model that no longer stands.
        session.withdraw(0);
        let settings = session.hand_settings()?;
        session.refresh(&settings, observer)
    }
}

impl Session {
    pub fn add(&mut self, mut logs: Logs, observer: &dyn Observer) -> Result<Finished, Error> {
        marks::check(&self.problem, &logs.runs, Some(&self.job))?;
        let has_new_marks = self.take_marks(&logs.runs, false)?;
        let skipped = logs::lines(&self.keep_new(&mut logs));
        if logs.runs.is_empty() && !has_new_marks {
            return Err(Error::folder(
                &self.root,
                format!("there is no new run to add\n{}", skipped.join("\n")),
            ));
        }
        self.note(&logs)?;
        self.messages.extend(skipped);
        if matches!(self.job.origin.source, Source::BuiltIn { .. }) {
            self.messages.push(
                "The folder's earlier runs are simulated; they are taken to be of the same system."
                    .into(),
            );
        }
        let next = self.job.told(0).map(|entry| entry.stage + 1).max().unwrap_or(0);
        let stage = self.job.with(Status::Open).next().map_or(next, |entry| entry.stage);
        let mut indices = Vec::new();
        for run in &logs.runs {
            let index = self.nearest_request(run).unwrap_or_else(|| {
                self.append(stage);
                self.job.runs.len() - 1
            });
            let entry = &mut self.job.runs[index];
            entry.log = Some(Log::of(run, true, &self.problem));
            self.messages.push(format!("Added {} as run {}.", run.name, entry.number));
            indices.push(index);
        }
        self.store_all(indices, &logs.runs)?;
        let settings = self.hand_settings()?;
        self.refresh(&settings, observer)
    }

    fn nearest_request(&self, run: &LogRun) -> Option<usize> {
        let (domain, first) = (self.problem.space().domain(), run.trajectory.start());
        let distance = |(index, entry): (usize, &Entry)| {
            let free = entry.status == Status::Open && entry.log.is_none();
            let asked = &entry.request.as_ref().filter(|_| free)?.start;
            let mut achieved = asked.clone();
            let measured = (0..asked.len()).filter(|state| !run.absent.contains(state));
            measured.zip(first).for_each(|(state, &value)| achieved[state] = value);
            Some((domain.distance(asked, &achieved), index))
        };
        let distances = self.job.runs.iter().enumerate().filter_map(distance);
        distances.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, index)| index)
    }

    /// Learns from the stored runs, chooses the next starts if none are open, and saves.
    fn refresh(
        &mut self,
        settings: &LearnSettings,
        observer: &dyn Observer,
    ) -> Result<Finished, Error> {
        let mut learner = self.learner(settings)?;
        self.tell(&mut learner, 0)?;
        let open = self.job.with(Status::Open).next().map(|entry| entry.stage);
        if open.is_none() && settings.protocol.is_some() {
            self.ask(&mut learner, observer)?;
        }
        let outcome = learner.conclude_patiently(observer);
        if open.is_some_and(|stage| outcome.findings.withdraws(stage)) {
            self.withdraw(0);
            self.messages.push(
                "A run did not return, so the other suggestions are withdrawn. Ask for new ones."
                    .into(),
            );
            self.ask(&mut learner, observer)?;
        }
        self.save(outcome, Vec::new())
    }

    fn ask(&mut self, learner: &mut Learner, observer: &dyn Observer) -> Result<(), Error> {
        let asked = learner.ask(observer);
        self.store_checkpoint(learner)?;
        let reason = match asked {
            Err(Stop::Cancelled) => return Ok(()),
            Ok(proposals) => return self.request(proposals),
            Err(Stop::Budget) => {
                "the budget is spent. To go on, raise it in the folder's problem.toml"
            }
            Err(Stop::NoneReturned) => "the latest runs did not return",
            Err(_) => "they would no longer improve the result",
        };
        self.messages.push(format!("No more runs are suggested: {reason}."));
        Ok(())
    }

    /// The job's settings, to which the open requests are held. Without `[experiments]`, runs are to be like the first.
    fn hand_settings(&mut self) -> Result<LearnSettings, Error> {
        let mut settings = self.job.origin.settings(&self.problem);
        if settings.protocol.is_none() {
            let runs = self.job.observations(&self.root, 0)?;
            let given =
                self.job.runs.iter().filter(|run| run.log.is_some() && !run.by_hand()).count();
            let mut runs = runs.iter().filter_map(|run| run.trajectory.as_ref());
            settings.protocol = runs.find(|run| run.count() > FEW_SAMPLES).map(|run| Protocol {
                budget: given + FURTHER_RUNS,
                dt: run.duration() / (run.count() - 1).min(MOST_STEPS) as f64,
                horizon: run.duration(),
            });
        }
        self.replan(&settings)?;
        Ok(settings)
    }

    /// The indices of the entries with this status that the user's word means.
    fn find(&self, word: &str, status: Status) -> Result<Vec<usize>, Error> {
        let path = Path::new(word);
        let hash = path.is_file().then(|| crate::files::hash_file(path).ok()).flatten();
        let file = |entry: &Entry| entry.log.as_ref().and_then(|log| log.file.clone());
        let tests: [&dyn Fn(&Entry) -> bool; 3] = [
            &|entry| word.parse() == Ok(entry.number) || path.ends_with(entry.file(status)),
            &|entry| file(entry).is_some_and(|(_, sha256)| Some(sha256) == hash),
            &|entry| {
                entry.name() == word
                    || file(entry).is_some_and(|(name, _)| {
                        !word.is_empty() && Path::new(&name).ends_with(word)
                    })
            },
        ];
        let runs = &self.job.runs;
        let matching = |test: &dyn Fn(&Entry) -> bool| -> Vec<usize> {
            (0..runs.len()).filter(|&at| runs[at].status == status && test(&runs[at])).collect()
        };
        let kind = if status == Status::Void { "voided run" } else { "run in use" };
        let found = tests.map(matching).into_iter().find(|found| !found.is_empty());
        let found = found.ok_or_else(|| {
            Error::folder(
                &self.root,
                format!("there is no {kind} `{word}`; summary.json lists the runs"),
            )
        })?;
        if found.iter().any(|&at| file(&runs[at]) != file(&runs[found[0]])) {
            let numbers: Vec<usize> = found.iter().map(|&at| runs[at].number).collect();
            return Err(Error::folder(
                &self.root,
                format!("`{word}` could be any of the runs {numbers:?}; give its number"),
            ));
        }
        Ok(found)
    }
}
