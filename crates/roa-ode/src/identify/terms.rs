//! The greedy search for the terms of a field, with its kernels fixed.

use super::dictionary::Dictionary;
use super::likelihood::{Likelihood, Prior};
use roa_math::dot;

/// The log of the prior odds against any one nonlinear term. With dozens of candidates, some fit by luck.
const TERM_COST: f64 = 2.5;
/// The same for a unit, whose direction was picked from hundreds.
const UNIT_COST: f64 = 6.0;
/// And more for a unit that has not been tuned, whose tangents promise more than it may deliver.
const UNTUNED_COST: f64 = 3.0;
/// The most changes in one search for terms.
const MAX_MOVES: usize = 200;
/// A change must gain this much, so that rounding cannot make the search go round.
const LEAST_GAIN: f64 = 1e-3;

/// Some of a dictionary's groups, with the log of their posterior odds.
type Scored = (Vec<usize>, f64);

pub(super) struct Terms<'a> {
    dictionary: &'a Dictionary,
    /// The groups that the field has now.
    present: &'a [usize],
    /// The likelihood of the groups' parameters alone.
    likelihood: Likelihood,
    /// Each group's prior, in that likelihood's numbering.
    priors: Vec<Vec<(usize, f64)>>,
}

impl<'a> Terms<'a> {
    /// The search once the parameters of `kernels` are integrated out, and the evidence of those.
    pub fn new(
        dictionary: &'a Dictionary,
        likelihood: &Likelihood,
        kernels: &Prior,
        present: &'a [usize],
    ) -> Option<(Self, f64)> {
        let parameters: Vec<usize> =
            dictionary.groups.iter().flat_map(|group| group.parameters.clone()).collect();
        let (likelihood, evidence) = likelihood.given(kernels, &parameters)?;
        let renumbered = |(parameter, variance)| {
            (parameters.partition_point(|&other| other < parameter), variance)
        };
        let priors = (0..dictionary.groups.len())
            .map(|group| dictionary.prior(group).map(renumbered).collect());
        Some((Self { dictionary, present, likelihood, priors: priors.collect() }, evidence))
    }

    /// Drops, adds and swaps groups while that raises their odds.
    pub fn climb(&self, groups: Vec<usize>) -> Scored {
        let mut now = self.scored(groups);
        for _ in 0..MAX_MOVES {
            let groups = &now.0;
            let better =
                |found: Option<Scored>| found.filter(|(_, score)| *score > now.1 + LEAST_GAIN);
            let mut curved =
                (0..groups.len()).filter(|&at| !self.dictionary.groups[groups[at]].affine);
            let next = better(self.drop_one(groups))
                .or_else(|| better(self.add_one(groups, None)))
                .or_else(|| curved.find_map(|place| better(self.swap(groups, place))));
            let Some(next) = next else { break };
            now = next;
        }
        now
    }

    /// What a group adds is what its weights' posterior says against their being zero (Savage and Dickey).
    fn drop_one(&self, groups: &[usize]) -> Option<Scored> {
        let posterior = self.likelihood.posterior(&self.prior(groups))?;
        let covariance = posterior.precision.inverse();
        let mut first = 0;
        let saving = |(place, &group): (usize, &usize)| {
            let own: Vec<usize> = (first..first + self.priors[group].len()).collect();
            first += own.len();
            let (factors, mean) =
                (covariance.select(&own).cholesky()?, &posterior.mean[own[0]..first]);
            let narrowing = factors.log_determinant()
                - self.priors[group].iter().map(|(_, variance)| variance.ln()).sum::<f64>();
            Some((place, self.cost(group) - 0.5 * (dot(mean, &factors.solve(mean)) + narrowing)))
        };
        let (place, _) = best(groups.iter().enumerate().filter_map(saving))?;
        Some(self.scored(without(groups, place)))
    }

    fn add_one(&self, groups: &[usize], barred: Option<usize>) -> Option<Scored> {
        let all: Vec<usize> = (0..self.likelihood.pull.len()).collect();
        let (rest, _) = self.likelihood.given(&self.prior(groups), &all)?;
        let candidates = (0..self.priors.len())
            .filter(|group| !groups.contains(group) && Some(*group) != barred);
        let gain = |group: usize| (group, rest.evidence(&self.priors[group]) - self.cost(group));
        let (group, _) = best(candidates.map(gain))?;
        Some(self.scored([groups, &[group]].concat()))
    }

    /// A swap goes on to drop what the newcomer makes needless: one sine can stand for several powers.
    fn swap(&self, groups: &[usize], place: usize) -> Option<Scored> {
        let swapped = self.add_one(&without(groups, place), Some(groups[place]));
        let pruned =
            |(groups, score): &Scored| self.drop_one(groups).filter(|(_, fewer)| fewer > score);
        std::iter::successors(swapped, pruned).last()
    }

    fn scored(&self, groups: Vec<usize>) -> Scored {
        let cost: f64 = groups.iter().map(|&group| self.cost(group)).sum();
        let evidence = self.likelihood.evidence(&self.prior(&groups));
        (groups, evidence - cost)
    }

    fn prior(&self, groups: &[usize]) -> Vec<(usize, f64)> {
        groups.iter().flat_map(|&group| self.priors[group].iter().copied()).collect()
    }

    fn cost(&self, group: usize) -> f64 {
        if self.dictionary.is_unit(group) {
            UNIT_COST + UNTUNED_COST * f64::from(!self.present.contains(&group))
        } else {
            TERM_COST * f64::from(!self.dictionary.groups[group].affine)
        }
    }
}

fn without(groups: &[usize], place: usize) -> Vec<usize> {
    [&groups[..place], &groups[place + 1..]].concat()
}

/// The entry with the highest finite score.
pub(super) fn best<T>(scored: impl Iterator<Item = (T, f64)>) -> Option<(T, f64)> {
    scored.filter(|(_, score)| score.is_finite()).max_by(|a, b| a.1.total_cmp(&b.1))
}
