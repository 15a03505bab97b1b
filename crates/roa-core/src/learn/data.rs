//! All the runs so far, with their names, stages and verdicts.

use super::verdict::{last_outside, verdict};
use super::{Observation, ObservationError};
use crate::{RunSummary, Space, Verdict};
use roa_ode::{Dataset, Recording, Run, Setup};
use roa_sim::Domain;

/// The runs so far. A run's index counts only those that have samples.
pub(crate) struct Data {
    dataset: Dataset,
    verdicts: Vec<Verdict>,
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
            told: Vec::new(),
            places: Vec::new(),
            first_newest: 0,
        }
    }

    /// Takes in one stage's runs, which must fit `space`, and judges all runs again in their light.
    pub fn add(&mut self, space: &Space, stage: &[Observation]) {
        self.first_newest = self.places.len();
        let mut batch = Vec::new();
        for Observation { name, stage, request, trajectory, absent } in stage {
            if let Some(samples) = trajectory {
                batch.push(Recording { samples, absent, request: request.as_ref() });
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
        let judge = |run| verdict(run, space.domain(), self.rest(), self.noise());
        self.verdicts = self.dataset.runs().iter().map(judge).collect();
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

    /// What was left out of the runs, as a sentence.
    pub fn note(&self) -> Option<String> {
        let mut triggered = self.dataset.runs().iter().enumerate().filter(|(_, run)| run.triggered);
        let ((first, _), others) = (triggered.next()?, triggered.count());
        let others = if others > 0 { format!(" and {others} more") } else { String::new() };
        Some(format!(
            "In {}{others}, a rest ends in a jump, as at a trigger. The samples before it were left out.",
            self.name(first)
        ))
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

    /// The batch of states from which a run was seen not to return: its start, and its way out.
    pub fn lost_states(&self, domain: &Domain) -> Vec<f64> {
        let mut states = Vec::new();
        for (run, _) in self.runs().filter(|(_, verdict)| verdict.is_lost()) {
            let count =
                last_outside(run, domain, self.noise()).map_or(run.smooth.count(), |last| last + 1);
            states.extend_from_slice(run.start.as_deref().unwrap_or(run.samples.start()));
            states.extend_from_slice(&run.smooth.states()[..count * domain.dimension()]);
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
