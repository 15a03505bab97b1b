//! All the runs so far, and what they show before any model is fitted.

use super::record::{self, Record};
use super::verdict::Stretch;
use super::{Observation, ObservationError};
use crate::{RunSummary, Space, Verdict};
use roa_math::median;
use roa_sim::Domain;

/// Runs that end within this share of the half-ranges of each other came to the same rest.
const SAME_REST: f64 = 0.1;
/// The most runs that have a say in where that is, since each is compared with every other.
const MOST_TAILS: usize = 1000;

/// The runs so far.
pub(super) struct Data {
    records: Vec<Record>,
    verdicts: Vec<Verdict>,
    /// The name and stage of every run told, with samples or without.
    told: Vec<(String, usize)>,
    first_newest: usize,
    noise: Vec<f64>,
    rest: Vec<f64>,
}

impl Data {
    pub fn new(space: &Space) -> Self {
        Self {
            records: Vec::new(),
            verdicts: Vec::new(),
            told: Vec::new(),
            first_newest: 0,
            noise: vec![0.0; space.dimension()],
            rest: space.guess(),
        }
    }

    /// Takes in one stage's runs, and judges all runs again in their light.
    pub fn add(&mut self, space: &Space, stage: &[Observation]) {
        self.first_newest = self.records.len();
        self.records.extend(record::prepare(space, stage, self.told.len()));
        self.told.extend(stage.iter().map(|run| (run.name.clone(), run.stage)));
        let domain = space.domain();
        self.noise = record::noise(domain, &self.records);
        self.rest = self.common_rest(space).unwrap_or_else(|| space.guess());
        self.verdicts = self
            .records
            .iter()
            .map(|record| record.verdict(domain, &self.rest, &self.noise))
            .collect();
    }

    /// The number of runs told, failed ones included.
    pub fn told(&self) -> usize {
        self.told.len()
    }

    /// The stage after the latest one told.
    pub fn next_stage(&self) -> usize {
        self.told.iter().map(|(_, stage)| stage + 1).max().unwrap_or(0)
    }

    /// Every run that has samples, with its verdict.
    pub fn runs(&self) -> impl DoubleEndedIterator<Item = (&Record, Verdict)> + Clone {
        self.records.iter().zip(self.verdicts.iter().copied())
    }

    /// Those of the stage added last.
    pub fn newest(&self) -> impl Iterator<Item = (&Record, Verdict)> + Clone {
        self.runs().skip(self.first_newest)
    }

    /// Each state's scatter around its interpolants.
    pub fn noise(&self) -> &[f64] {
        &self.noise
    }

    /// The same, for the states that were measured.
    pub fn measured_noise(&self) -> Vec<Option<f64>> {
        let measured = |state: usize| self.records.iter().any(|record| record.measured[state]);
        self.noise
            .iter()
            .enumerate()
            .map(|(state, &noise)| measured(state).then_some(noise))
            .collect()
    }

    /// Where the runs come to rest, or swing about: the first estimate of the equilibrium.
    pub fn rest(&self) -> &[f64] {
        &self.rest
    }

    /// What was left out of the runs, as a sentence.
    pub fn note(&self) -> Option<String> {
        let mut triggered = self.records.iter().filter(|record| record.triggered);
        let (first, others) = (triggered.next()?, triggered.count());
        let others = if others > 0 { format!(" and {others} more") } else { String::new() };
        Some(format!(
            "In {}{others}, a rest ends in a jump, as at a trigger. The samples before it were left out.",
            first.name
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
        for (record, verdict) in self.runs() {
            summaries[record.index].verdict = verdict;
            summaries[record.index].trajectory = Some(record.samples.clone());
        }
        summaries
    }

    /// The batch of states from which a run was seen not to return: its start, and its way out.
    pub fn lost_states(&self, domain: &Domain) -> Vec<f64> {
        let mut states = Vec::new();
        for (record, _) in self.runs().filter(|(_, verdict)| verdict.is_lost()) {
            let count = record
                .last_outside(domain, &self.noise)
                .map_or(record.smooth.count(), |last| last + 1);
            states.extend_from_slice(record.request.as_deref().unwrap_or(record.samples.start()));
            states.extend_from_slice(&record.smooth.states()[..count * domain.dimension()]);
        }
        domain.wrap(&mut states);
        states
    }

    /// The median of the calmer tails of the runs that end in the same place: the place nearest the
    /// guess when there is one or when starts were chosen around it, and otherwise the most common.
    fn common_rest(&self, space: &Space) -> Option<Vec<f64>> {
        let (domain, guess) = (space.domain(), space.guess());
        let staying = |record: &&Record| domain.contains(record.smooth.end()) && !record.cut_short;
        let mut tails: Vec<Stretch> = self
            .records
            .iter()
            .filter(staying)
            .map(|record| Stretch::new(domain, record.tail(0.3)))
            .collect();
        tails.iter_mut().for_each(|tail| space.wrap_near(&guess, &mut tail.centre));
        tails.sort_by(|a, b| a.spread.total_cmp(&b.spread));
        tails.truncate(MOST_TAILS);
        let company = |of: &Stretch| -> Vec<&Stretch> {
            tails
                .iter()
                .filter(|tail| domain.distance(&tail.centre, &of.centre) <= SAME_REST)
                .collect()
        };
        let guided = space.has_guess();
        let first_stage = self
            .records
            .first()
            .filter(|record| record.request.is_some() && record.stage < self.next_stage() - 1);
        let anchor = if first_stage.is_some() && self.verdicts.contains(&Verdict::Returned) {
            Some(&self.rest)
        } else {
            guided.then_some(&guess)
        };
        let score = |tail: &Stretch| match anchor {
            Some(anchor) => domain.distance(&tail.centre, anchor) + tail.spread,
            None => tail.spread - company(tail).len() as f64,
        };
        let (_, chosen) =
            tails.iter().map(|tail| (score(tail), tail)).min_by(|a, b| a.0.total_cmp(&b.0))?;
        let mut same = company(chosen);
        same.truncate(same.len().div_ceil(2));
        Some(
            (0..domain.dimension())
                .map(|i| median(same.iter().map(|tail| tail.centre[i])).unwrap_or(0.0))
                .collect(),
        )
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
