//! All the runs so far, with their names, stages and verdicts.

use super::climb::ends_climbing;
use super::motion::Motion;
use super::{Observation, ObservationError};
use crate::flaw::omission_code;
use crate::{Flaw, RunSummary, Space, Verdict};
use roa_ode::{Dataset, OmissionKind, Recording, Run, Setup};
use roa_sim::Domain;
use std::borrow::Cow;
use std::collections::BTreeMap;

/// A run was stopped early if it lasts less than this share of the longest. Logs that are meant to be alike differ by less.
const STOPPED: f64 = 0.8;

/// The runs so far. A run's index counts only those that have samples.
pub(crate) struct Data {
    dataset: Dataset,
    verdicts: Vec<Verdict>,
    /// Whether the user marked each run as failed.
    marks: Vec<bool>,
    /// The name and stage of every run told, with samples or without.
    told: Vec<(String, usize)>,
    /// Each run's place among those.
    places: Vec<usize>,
    first_newest: usize,
}

impl Data {
    pub fn new(space: &Space) -> Self {
        let setup = Setup {
            domain: space.domain().clone(),
            periods: space.states().iter().map(|state| state.period).collect(),
            derivative_of: (0..space.dimension()).map(|state| space.integral_of(state)).collect(),
            guess: space.has_guess().then(|| space.guess()),
        };
        Self {
            dataset: Dataset::new(setup).expect("the states were checked"),
            verdicts: Vec::new(),
            marks: Vec::new(),
            told: Vec::new(),
            places: Vec::new(),
            first_newest: 0,
        }
    }

    /// Takes in one stage's runs, which must fit `space`, and judges all runs again in their light.
    pub fn add(&mut self, space: &Space, stage: &[Observation]) {
        self.first_newest = self.places.len();
        let mut batch = Vec::new();
        for Observation { name, stage, request, trajectory, absent, marked_failed } in stage {
            if let Some(samples) = trajectory {
                batch.push(Recording { samples, absent, request: request.as_ref() });
                self.marks.push(*marked_failed);
                self.places.push(self.told.len());
            }
            self.told.push((name.clone(), *stage));
        }
        // Later starts were chosen around where the first ones returned to, so that stays the rest.
        let is_settled = self.verdicts.contains(&Verdict::Returned)
            && self.dataset.runs()[0].start.is_some()
            && self.stage(0) + 1 < self.next_stage();
        let near = is_settled.then(|| self.rest().to_vec());
        self.dataset.add(&batch, near.as_deref()).expect("the runs were checked");
        let judge = |run| {
            let motions = self.motions(run, space.domain(), self.rest(), 0.0);
            let lost = motions.iter().find(|motion| motion.verdict.is_lost());
            lost.unwrap_or(&motions[motions.len() - 1]).verdict
        };
        self.verdicts = (0..self.places.len()).map(judge).collect();
    }

    /// A run's free motions, judged against this equilibrium.
    ///
    /// While a sensor's filter is `settling`, the slopes of its readings are not the speeds, so a run with derived speeds begins after that.
    pub fn motions(
        &self,
        run: usize,
        domain: &Domain,
        equilibrium: &[f64],
        settling: f64,
    ) -> Vec<Motion<'_>> {
        let whole = &self.dataset.runs()[run];
        let mut parts = whole.free_motions();
        if settling > 0.0 && whole.measured.contains(&false) {
            parts[0] = Cow::Owned(parts[0].after(settling));
        }
        Motion::all(parts, self.is_marked(run), domain, equilibrium, self.noise())
    }

    /// Whether the user marked a run as failed.
    pub fn is_marked(&self, run: usize) -> bool {
        self.marks[run]
    }

    /// The number of runs told, failed ones included.
    pub fn told(&self) -> usize {
        self.told.len()
    }

    /// The stage after the latest one told.
    pub fn next_stage(&self) -> usize {
        self.told.iter().map(|(_, stage)| stage + 1).max().unwrap_or(0)
    }

    pub fn dataset(&self) -> &Dataset {
        &self.dataset
    }

    /// Every run that has samples, with its verdict.
    pub fn runs(&self) -> impl Iterator<Item = (&Run, Verdict)> + Clone {
        self.dataset.runs().iter().zip(self.verdicts.iter().copied())
    }

    /// Those of the stage added last.
    pub fn newest(&self) -> impl Iterator<Item = (&Run, Verdict)> + Clone {
        self.runs().skip(self.first_newest)
    }

    /// A run's place among all that were told.
    pub fn place(&self, run: usize) -> usize {
        self.places[run]
    }

    pub fn name(&self, run: usize) -> &str {
        &self.told[self.place(run)].0
    }

    pub fn stage(&self, run: usize) -> usize {
        self.told[self.place(run)].1
    }

    /// Each state's scatter around its interpolants.
    pub fn noise(&self) -> &[f64] {
        self.dataset.noise()
    }

    /// The same, for the states that were measured.
    pub fn measured_noise(&self) -> Vec<Option<f64>> {
        let measured = |state: usize| self.runs().any(|(run, _)| run.measured[state]);
        let noise = self.noise().iter().enumerate();
        noise.map(|(state, &noise)| measured(state).then_some(noise)).collect()
    }

    /// The first estimate of the equilibrium.
    pub fn rest(&self) -> &[f64] {
        self.dataset.rest()
    }

    /// What was left out of the runs, by kind.
    pub fn omissions(&self) -> Vec<Flaw> {
        let mut kinds: BTreeMap<&str, Vec<_>> = BTreeMap::new();
        for (at, run) in self.dataset.runs().iter().enumerate() {
            for omission in &run.left_out {
                let stretch = (self.name(at).to_owned(), *omission);
                kinds.entry(omission_code(omission.kind)).or_default().push(stretch);
            }
        }
        kinds.into_values().map(Flaw::LeftOut).collect()
    }

    pub fn summaries(&self) -> Vec<RunSummary> {
        let failed = |(name, stage): &(String, usize)| RunSummary {
            name: name.clone(),
            stage: *stage,
            verdict: Verdict::Failed,
            trajectory: None,
        };
        let mut summaries: Vec<RunSummary> = self.told.iter().map(failed).collect();
        for ((run, verdict), &place) in self.runs().zip(&self.places) {
            summaries[place].verdict = verdict;
            summaries[place].trajectory = Some(run.samples.clone());
        }
        summaries
    }

    /// The batch of states that no region may hold, whatever its shape: those of the runs that were
    /// lost, were marked as failed, or ended while climbing away.
    pub fn excluded_states(&self, domain: &Domain, equilibrium: &[f64], settling: f64) -> Vec<f64> {
        let runs = self.dataset.runs();
        let longest = runs.iter().map(|run| run.samples.duration()).fold(0.0, f64::max);
        self.states_of(domain, equilibrium, settling, |run, motion| {
            let last = |run: &Run| run.samples.times()[run.samples.count() - 1];
            let is_padded =
                run.left_out.iter().any(|omission| omission.kind == OmissionKind::Padding);
            let is_short = run.samples.duration() < STOPPED * longest;
            let was_stopped = is_short || is_padded || run.final_clip().is_some();
            // A motion that a drive or a push interrupts was not left to climb.
            let climbs = !motion.verdict.is_lost()
                && last(&motion.run) == last(run)
                && ends_climbing(motion, domain, equilibrium, self.noise(), was_stopped);
            if climbs { motion.run.smooth.count() } else { motion.lost }
        })
    }

    /// Those of the lost runs alone, which are the paper's labels.
    pub fn lost_states(&self, domain: &Domain) -> Vec<f64> {
        self.states_of(domain, self.rest(), 0.0, |_, motion| motion.lost)
    }

    /// The start and the first `count` states of each run's motions.
    fn states_of(
        &self,
        domain: &Domain,
        equilibrium: &[f64],
        settling: f64,
        count: impl Fn(&Run, &Motion) -> usize,
    ) -> Vec<f64> {
        // The readings of a log in other units are no states of these ranges.
        let (mut states, off_scale) = (Vec::new(), self.dataset.off_scale());
        for (at, run) in
            self.dataset.runs().iter().enumerate().filter(|(at, _)| !off_scale.contains(at))
        {
            for motion in self.motions(at, domain, equilibrium, settling) {
                states.extend(motion.first_states(count(run, &motion)));
            }
        }
        domain.wrap(&mut states);
        states
    }
}

impl RunSummary {
    /// The runs as a learner would summarise them, in the same order, without learning from them.
    pub fn of(space: &Space, runs: &[Observation]) -> Result<Vec<Self>, ObservationError> {
        runs.iter().try_for_each(|run| run.check(space))?;
        let mut data = Data::new(space);
        data.add(space, runs);
        Ok(data.summaries())
    }
}
