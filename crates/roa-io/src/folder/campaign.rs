//! Ask and tell, with every request and answer kept in a folder.

use super::job::{Entry, Status};
use super::origin::{Origin, Source};
use super::session::Session;
use super::{Finished, Folder, Reuse, logs};
use crate::{Error, Problem, Samples};
use roa_core::{LearnSettings, Learner, Observer, Proposal};
use roa_logs::Data;

/// Learning whose experiments the caller runs. It asks for what [`Folder::learn`] would.
///
/// The folder is locked only during a call, so `roa suggest` and `roa add` can take turns with it.
pub struct Campaign {
    folder: Folder,
    problem: Problem,
    settings: LearnSettings,
    /// The learner of the last call, with each run that it was told.
    kept: Option<(Learner, Vec<Told>)>,
}

/// A run's number and stage, and whether it is marked as failed.
type Told = (usize, usize, bool);

impl Campaign {
    /// Starts in a folder, or goes on with the runs that it holds.
    pub fn new(
        folder: Folder,
        problem: Problem,
        settings: LearnSettings,
        observer: &dyn Observer,
    ) -> Result<Self, Error> {
        problem.require_protocol(&settings)?;
        settings.check(problem.space())?;
        let mut campaign = Self { folder, problem, settings, kept: None };
        campaign.session(observer)?;
        // From now on, the folder's runs are this campaign's.
        campaign.folder.reuse = Reuse::Check;
        Ok(campaign)
    }

    /// The open requests with their numbers, or else the next stage's. None means that it is over.
    pub fn ask(&mut self, observer: &dyn Observer) -> Result<Vec<(usize, Proposal)>, Error> {
        let mut session = self.session(observer)?;
        if !session.job.has(Status::Open) {
            let learner = self.learner(&session)?;
            let stage = learner.ask(observer).unwrap_or_default();
            session.store_checkpoint(learner)?;
            self.check(observer)?;
            session.request(stage)?;
        }
        let numbered = |entry: &Entry| Some((entry.number, entry.proposal()?));
        Ok(session.job.with(Status::Open).filter_map(numbered).collect())
    }

    /// Stores the samples of an open request, or with `None` its failure. The seed confirms the number.
    pub fn tell(
        &mut self,
        (number, seed): (usize, u64),
        samples: Option<Samples>,
        observer: &dyn Observer,
    ) -> Result<(), Error> {
        let mut session = self.session(observer)?;
        let is_it = |entry: &Entry| {
            let seeded = entry.request.as_ref().is_some_and(|request| request.seed == seed);
            entry.number == number && seeded && entry.status == Status::Open
        };
        let Some(index) = session.job.runs.iter().position(is_it) else {
            let cause = format!("experiment {number} was told already, or is no longer asked for");
            return Err(Error::folder(&session.root, cause));
        };
        let run = session.job.runs[index].observation(samples);
        run.check(self.problem.space())?;
        session.retire_results()?;
        session.store(index, &run)
    }

    /// Adds runs as [`Folder::add`] does, whether or not they were asked for.
    pub fn add(&mut self, data: Vec<Data>, observer: &dyn Observer) -> Result<Finished, Error> {
        let logs = logs::read(&self.problem, data, observer)?;
        self.session(observer)?.add(logs, observer)
    }

    /// Saves the result that the runs so far support. More can be asked and told afterwards.
    pub fn conclude(&mut self, observer: &dyn Observer) -> Result<Finished, Error> {
        let mut session = self.session(observer)?;
        let finished = session.conclude(self.learner(&session)?, observer);
        self.check(observer).and(finished)
    }

    fn session(&self, observer: &dyn Observer) -> Result<Session, Error> {
        let origin = Origin::learning(&self.problem, Source::Hand, &self.settings);
        let mut session = self.folder.begin(&self.problem, origin, observer)?;
        session.replan(&self.settings)?;
        Ok(session)
    }

    /// A learner that knows the folder's runs. The last one serves if only whole stages are new to it.
    fn learner(&mut self, session: &Session) -> Result<&mut Learner, Error> {
        let runs: Vec<_> = session
            .job
            .told(0)
            .map(|entry| (entry.number, entry.stage, entry.is_marked()))
            .collect();
        let serves = |(_, told): &(Learner, Vec<Told>)| {
            let latest = told.iter().map(|&(_, stage, _)| stage).max();
            let new = runs.strip_prefix(&told[..]);
            new.is_some_and(|new| new.iter().all(|&(_, stage, _)| Some(stage) > latest))
        };
        let (mut learner, told) = match self.kept.take().filter(serves) {
            Some(kept) => kept,
            None => (session.learner(&self.settings)?, Vec::new()),
        };
        let last = told.last().map_or(0, |&(number, ..)| number);
        session.tell(&mut learner, session.job.runs.partition_point(|run| run.number <= last))?;
        Ok(&mut self.kept.insert((learner, runs)).0)
    }

    /// A learner that was cut short is not the one that the runs would give.
    fn check(&mut self, observer: &dyn Observer) -> Result<(), Error> {
        if observer.cancelled() {
            self.kept = None;
            return Err(Error::Interrupted);
        }
        Ok(())
    }
}
