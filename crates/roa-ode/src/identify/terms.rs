//! The greedy search for the terms of a field, with its kernels fixed.

use super::dictionary::Dictionary;
use super::likelihood::{Likelihood, Prior};
use super::subset::Subset;
use roa_math::Observer;

/// The log of the prior odds against any one nonlinear term. With dozens of candidates, some fit by luck.
const TERM_COST: f64 = 2.5;
/// The same for a unit, whose direction was picked from hundreds.
const UNIT_COST: f64 = 6.0;
/// And more for a unit that has not been tuned, whose tangents promise more than it may deliver.
const UNTUNED_COST: f64 = 3.0;
/// The most changes in one search for terms: a dozen for each rate of the largest system.
const MAX_MOVES: usize = 400;
/// A change must gain this much, so that rounding cannot make the search go round.
const LEAST_GAIN: f64 = 1e-3;
/// With more needless groups than this, half of them go at once. A few states never have that many.
const MANY_NEEDLESS: usize = 150;

pub(super) struct Terms<'a> {
    dictionary: &'a Dictionary,
    /// The likelihood of the groups' parameters alone.
    likelihood: Likelihood,
    /// Each group's prior, in that likelihood's numbering.
    priors: Vec<Vec<(usize, f64)>>,
    /// The log of the prior odds against each group.
    costs: Vec<f64>,
}

/// Some of a dictionary's groups, with the posterior of their parameters.
#[derive(Clone)]
struct Chosen<'a> {
    terms: &'a Terms<'a>,
    groups: Vec<usize>,
    subset: Subset<'a>,
}

impl<'a> Terms<'a> {
    /// The search once the parameters of `kernels` are integrated out, and the evidence of those.
    /// The field has the groups `present` now.
    pub fn new(
        dictionary: &'a Dictionary,
        likelihood: &Likelihood,
        kernels: &Prior,
        present: &[usize],
    ) -> Option<(Self, f64)> {
        let parameters: Vec<usize> =
            dictionary.groups.iter().flat_map(|group| group.parameters.clone()).collect();
        let (likelihood, evidence) = likelihood.given(kernels, &parameters)?;
        let renumbered = |(parameter, variance)| {
            (parameters.partition_point(|&other| other < parameter), variance)
        };
        let cost = |group: usize| {
            if dictionary.is_unit(group) {
                UNIT_COST + UNTUNED_COST * f64::from(!present.contains(&group))
            } else {
                TERM_COST * f64::from(!dictionary.groups[group].affine)
            }
        };
        let groups = || 0..dictionary.groups.len();
        let priors = groups().map(|group| dictionary.prior(group).map(renumbered).collect());
        let (priors, costs) = (priors.collect(), groups().map(cost).collect());
        Some((Self { dictionary, likelihood, priors, costs }, evidence))
    }

    /// Drops, adds and swaps groups while that raises their odds. Returns them with the log of those odds.
    pub fn climb(&self, groups: Vec<usize>, observer: &dyn Observer) -> Option<(Vec<usize>, f64)> {
        let mut now = self.chosen(groups)?;
        while let Some(fewer) = now.without_many() {
            now = (!observer.cancelled()).then(|| self.chosen(fewer))??;
        }
        for _ in 0..MAX_MOVES {
            if observer.cancelled() {
                return None;
            } else if !(now.drop_one() || now.add_one(None, LEAST_GAIN) || now.swap_one(observer)) {
                break;
            }
        }
        // Searches are compared by this, so it is free of the rounding that their moves gathered.
        let score = self.likelihood.evidence(&self.prior(&now.groups)) - self.cost(&now.groups);
        Some((now.groups, score))
    }

    fn chosen(&self, groups: Vec<usize>) -> Option<Chosen<'_>> {
        let subset = Subset::new(&self.likelihood, &self.prior(&groups))?;
        Some(Chosen { terms: self, groups, subset })
    }

    fn prior(&self, groups: &[usize]) -> Vec<(usize, f64)> {
        groups.iter().flat_map(|&group| self.priors[group].iter().copied()).collect()
    }

    fn cost(&self, groups: &[usize]) -> f64 {
        groups.iter().map(|&group| self.costs[group]).sum()
    }
}

impl Chosen<'_> {
    fn score(&self) -> f64 {
        self.subset.evidence() - self.terms.cost(&self.groups)
    }

    /// What dropping each group would add to the score.
    fn savings(&self) -> Vec<(usize, f64)> {
        let Terms { priors, costs, .. } = self.terms;
        let worths = self.subset.worths(self.groups.iter().map(|&group| &priors[group][..]));
        self.groups
            .iter()
            .zip(worths)
            .map(|(&group, worth)| (group, costs[group] - worth))
            .collect()
    }

    /// The groups less the more needless half, if many are needless.
    fn without_many(&self) -> Option<Vec<usize>> {
        let mut savings = (self.groups.len() > MANY_NEEDLESS).then(|| self.savings())?;
        savings.sort_by(|a, b| b.1.total_cmp(&a.1));
        let needless = savings.iter().filter(|(_, saving)| *saving > LEAST_GAIN).count();
        let kept = savings[needless / 2..].iter().map(|&(group, _)| group);
        (needless > MANY_NEEDLESS).then(|| kept.collect())
    }

    /// Drops the group whose loss gains most, if any does.
    fn drop_one(&mut self) -> bool {
        let found = best(self.savings().into_iter()).filter(|(_, saving)| *saving > LEAST_GAIN);
        found.map(|(group, _)| self.remove(group)).is_some()
    }

    fn remove(&mut self, group: usize) {
        self.groups.retain(|&other| other != group);
        self.subset.remove(&self.terms.priors[group]);
    }

    /// Adds the best group but `barred`, if it gains more than `least`.
    fn add_one(&mut self, barred: Option<usize>, least: f64) -> bool {
        let Terms { priors, costs, .. } = self.terms;
        let mut is_open = vec![true; priors.len()];
        self.groups.iter().chain(&barred).for_each(|&group| is_open[group] = false);
        let open = || (0..priors.len()).filter(|&group| is_open[group]);
        let gains = self.subset.gains(open().map(|group| &priors[group][..]));
        let found = best(open().zip(gains).map(|(group, gain)| (group, gain - costs[group])));
        let Some((group, _)) = found.filter(|(_, gain)| *gain > least) else { return false };
        self.groups.push(group);
        self.subset.add(&priors[group]);
        true
    }

    /// Makes the first swap of a nonlinear group that gains, if any does.
    ///
    /// A swap goes on to drop what the newcomer makes needless: one sine can stand for several powers.
    fn swap_one(&mut self, observer: &dyn Observer) -> bool {
        let swapped = |&group: &usize| {
            let mut trial = self.clone();
            trial.remove(group);
            if trial.add_one(Some(group), f64::NEG_INFINITY) {
                while trial.drop_one() {}
            }
            (trial.score() > self.score() + LEAST_GAIN).then_some(trial)
        };
        let is_curved = |group: &&usize| !self.terms.dictionary.groups[**group].affine;
        let curved = self.groups.iter().filter(is_curved).take_while(|_| !observer.cancelled());
        let found = curved.into_iter().find_map(swapped);
        found.map(|better| *self = better).is_some()
    }
}

/// The entry with the highest finite score.
pub(super) fn best<T>(scored: impl Iterator<Item = (T, f64)>) -> Option<(T, f64)> {
    scored.filter(|(_, score)| score.is_finite()).max_by(|a, b| a.1.total_cmp(&b.1))
}
