//! Finds how the system differs between runs.
//!
//! Run r is taken to have the weights w + a(r) v: one change v, of which each run has its own amount.
//! The amounts follow the order of the runs, or a step, or nothing, whichever has the most evidence.

use super::split::{Changes, Part, Split};
use crate::Doubt;
use crate::identify::likelihood::Likelihood;
use crate::identify::posterior::Errors;
use roa_math::{Cholesky, Matrix, Observer, add_scaled, dot};
use std::ops::Range;

/// The log of the odds that show a change, after the cost of choosing its amounts. Tuned.
const SIGNIFICANT: f64 = 8.0;
/// The sizes of change that are tried, as shares of each weight.
const SIZES: [f64; 3] = [0.01, 0.04, 0.16];
/// A term that the field lacks may change as if it had this weight, in typical rates.
const LEAST_WEIGHT: f64 = 0.3;
/// The steps of alternating least squares between the change and its amounts.
const ALTERNATIONS: usize = 4;
/// A change that leaves more than this share of the runs' disagreement is not judged again.
const UNEXPLAINED: f64 = 0.9;
/// And none is taken to leave less than this, since a few parts can agree by chance.
const LEAST_LEFT: f64 = 0.1;
/// A change that is smaller than this share of the rates is within what integration leaves.
const NEGLIGIBLE: f64 = 2e-3;

/// How the runs differ.
#[derive(Debug, Clone, PartialEq)]
pub enum Pattern {
    /// Steadily, from the first to the last.
    Drift,
    /// Those from this one on differ from those before.
    Step(usize),
    /// In no order. These are the furthest from the others.
    Scatter(Vec<usize>),
}

/// A difference between the systems that made the runs.
#[derive(Debug, Clone)]
pub struct Variation {
    /// Which runs differ, by their places among those that were fitted.
    pub pattern: Pattern,
    /// The difference between the extremes, as a share of the rates, in the state where it is largest.
    pub size: f64,
    /// That state.
    pub state: usize,
    /// The error of the field for the run that is furthest from it.
    pub doubt: Doubt,
}

/// The runs' likelihoods, as those of a move from the present weights.
struct Campaign<'a> {
    split: &'a Split<'a>,
    runs: Vec<Range<usize>>,
    likelihoods: Vec<Likelihood>,
    /// The places in the split's prior of the parameters that may change.
    changing: Vec<usize>,
    /// The place among `runs` of each of the split's parts.
    owners: Vec<usize>,
    /// The precision of the weights that all runs share.
    precision: Cholesky,
    /// Once it cancels, no change is found.
    observer: &'a dyn Observer,
}

/// The posterior of the change, for given amounts.
struct Change {
    amounts: Vec<f64>,
    /// The places in `changing` that it has.
    places: Vec<usize>,
    mean: Vec<f64>,
    root: Matrix,
    /// The log of its odds against there being none.
    evidence: f64,
    /// The factor by which the likelihoods were taken to overstate what they know.
    dispersion: f64,
}

/// A hidden state makes each run err in its own way, so with `lags` only an order among the runs counts.
pub(super) fn find(
    split: &Split,
    lags: bool,
    observer: &dyn Observer,
) -> Option<(Variation, Changes)> {
    let campaign = Campaign::new(split, observer)?;
    let count = campaign.runs.len();
    let drift = campaign.change((0..count).map(|run| run as f64).collect())?;
    let (scatter, odds) = campaign.scatter(&drift)?;
    let first = step(&scatter.amounts, &campaign.precisions(&scatter));
    let stepped = campaign.change((0..count).map(|run| f64::from(run >= first)).collect())?;
    let furthest = furthest(&scatter.amounts).flat_map(|run| campaign.runs[run].clone()).collect();
    let choice = (count as f64 - 1.0).ln();
    let options = [
        (if lags { 0.0 } else { odds }, Pattern::Scatter(furthest), scatter),
        (drift.evidence, Pattern::Drift, drift),
        (stepped.evidence - choice, Pattern::Step(campaign.runs[first].start), stepped),
    ];
    let (odds, pattern, change) = options.into_iter().max_by(|a, b| a.0.total_cmp(&b.0))?;
    let amounts = campaign.owners.iter().map(|&run| change.amounts[run]).collect();
    let changes = Changes { direction: campaign.direction(&change), amounts };
    Some(((odds > SIGNIFICANT).then(|| campaign.variation(pattern, &change))??, changes))
}

impl<'a> Campaign<'a> {
    /// There is none of a single run.
    fn new(split: &'a Split<'a>, observer: &'a dyn Observer) -> Option<Self> {
        let (mut runs, mut likelihoods, mut owners) = (Vec::new(), Vec::new(), Vec::new());
        for parts in split.parts.chunk_by(|a, b| a.runs == b.runs) {
            let parts_of = parts.iter().map(|part| (1.0, &part.likelihood));
            let mut sum = Likelihood::sum(split.prior.len(), parts_of);
            add_scaled(&mut sum.pull, -1.0, &sum.curvature.apply(&split.weights));
            owners.extend(parts.iter().map(|_| runs.len()));
            runs.push(parts[0].runs.clone());
            likelihoods.push(sum);
        }
        let is_term = |&place: &usize| !split.dictionary.is_wave(split.prior[place].0);
        let changing = (0..split.prior.len()).filter(is_term).collect();
        let all = Likelihood::sum(split.prior.len(), likelihoods.iter().map(|run| (1.0, run)));
        let precision = all.posterior(&variances(split))?.precision;
        (runs.len() > 1).then_some(Self {
            split,
            runs,
            likelihoods,
            changing,
            owners,
            precision,
            observer,
        })
    }

    /// The change that suits these amounts.
    ///
    /// A change makes the runs disagree, and so hides in their overdispersion. It is judged by what it leaves of that.
    fn change(&self, amounts: Vec<f64>) -> Option<Change> {
        let (amounts, overdispersion) =
            (standardised(amounts), self.split.identified.overdispersion);
        let first = self.change_at(amounts.clone(), overdispersion)?;
        let left = self.disagreement(Some(&first)) / self.disagreement(None);
        if left > UNEXPLAINED {
            return Some(first);
        }
        self.change_at(amounts, overdispersion * left.max(LEAST_LEFT))
    }

    /// The sum of squares of how far each part would move the shared weights, once its amount of `change` is taken out.
    fn disagreement(&self, change: Option<&Change>) -> f64 {
        let Split { parts, weights, prior, .. } = self.split;
        let scores = |shared: &[f64]| -> Vec<Vec<f64>> {
            let score = |(part, &run): (&Part, &usize)| {
                let mut own = shared.to_vec();
                change.inspect(|it| add_scaled(&mut own, it.amounts[run], &self.direction(it)));
                let mut score = part.likelihood.pull.clone();
                add_scaled(&mut score, -1.0, &part.likelihood.curvature.apply(&own));
                score
            };
            parts.iter().zip(&self.owners).map(score).collect()
        };
        let mut pull: Vec<f64> =
            weights.iter().zip(prior).map(|(weight, it)| -weight / it.1).collect();
        scores(weights).iter().for_each(|score| add_scaled(&mut pull, 1.0, score));
        let mut shared = self.precision.solve(&pull);
        add_scaled(&mut shared, 1.0, weights);
        scores(&shared).iter().map(|score| dot(score, &self.precision.solve(score))).sum()
    }

    /// The same at this `dispersion`, with the size and the kind of prior that the evidence prefers.
    fn change_at(&self, amounts: Vec<f64>, dispersion: f64) -> Option<Change> {
        if self.observer.cancelled() {
            return None;
        }
        let Split { prior, weights, dictionary, .. } = self.split;
        let moment = |power: i32| {
            let weighted =
                amounts.iter().map(|amount| amount.powi(power) / dispersion).zip(&self.likelihoods);
            Likelihood::sum(prior.len(), weighted)
        };
        let (moments, shared) = ([0, 1, 2].map(moment), prior.len());
        let part = |at: usize| if at < shared { (0, at) } else { (1, self.changing[at - shared]) };
        let size = shared + self.changing.len();
        let pull = |(power, i): (usize, usize)| {
            // The prior of the shared weights is centred on zero, and not on their present values.
            moments[power].pull[i] - if power == 0 { weights[i] / prior[i].1 } else { 0.0 }
        };
        let joint = Likelihood {
            curvature: Matrix::from_fn(size, size, |i, j| {
                let ((a, i), (b, j)) = (part(i), part(j));
                moments[a + b].curvature[(i, j)]
            }),
            pull: (0..size).map(part).map(pull).collect(),
        };
        let (alone, _) =
            joint.given(&variances(self.split), &(shared..size).collect::<Vec<_>>())?;

        // Constants move the equilibrium, and then the claim cannot reach it, so they must earn their place.
        let attempt = |(size, constants): (f64, bool)| {
            let wanted = |&(_, &place): &(usize, &usize)| {
                constants || !dictionary.is_constant(prior[place].0)
            };
            let variance = |(at, &place): (usize, &usize)| {
                (at, (size * weights[place].abs().max(LEAST_WEIGHT)).powi(2))
            };
            let prior: Vec<_> =
                self.changing.iter().enumerate().filter(wanted).map(variance).collect();
            Some((alone.posterior(&prior)?, prior))
        };
        let attempts = SIZES.into_iter().flat_map(|size| [(size, true), (size, false)]);
        let (best, prior) =
            attempts.filter_map(attempt).max_by(|a, b| a.0.evidence.total_cmp(&b.0.evidence))?;
        Some(Change {
            amounts,
            places: prior.iter().map(|&(at, _)| at).collect(),
            root: best.precision.inverse_root(),
            mean: best.mean,
            evidence: best.evidence,
            dispersion,
        })
    }

    /// The change as a vector of all the split's parameters.
    fn direction(&self, change: &Change) -> Vec<f64> {
        let mut direction = vec![0.0; self.split.prior.len()];
        change
            .places
            .iter()
            .zip(&change.mean)
            .for_each(|(&at, &part)| direction[self.changing[at]] = part);
        direction
    }

    /// How well each run shows its own amount of a change: the inverse of that amount's variance.
    fn precisions(&self, change: &Change) -> Vec<f64> {
        let direction = self.direction(change);
        self.likelihoods
            .iter()
            .map(|run| run.curvature.quadratic_form(&direction) / change.dispersion)
            .collect()
    }

    /// The change whose amounts are free, and the log of its odds. The search begins at `drift`, and at the run that fits worst.
    fn scatter(&self, drift: &Change) -> Option<(Change, f64)> {
        let alternate = |change: &Change| {
            let (direction, precisions) = (self.direction(change), self.precisions(change));
            let amount = |(run, precision): (&Likelihood, &f64)| {
                dot(&run.pull, &direction) / change.dispersion / (1.0 + precision)
            };
            self.change(self.likelihoods.iter().zip(&precisions).map(amount).collect())
        };
        let odds = |change: Change| {
            // Each amount has a standard normal prior, and pays for being fitted.
            let costs = self.precisions(&change).into_iter().zip(&change.amounts);
            let cost: f64 =
                costs.map(|(precision, amount)| precision.ln_1p() + amount * amount).sum();
            let odds = change.evidence - 0.5 * cost;
            (change, odds)
        };
        let strain = |run: &Likelihood| {
            let of_term =
                |&place: &usize| run.pull[place].powi(2) / (1.0 + run.curvature[(place, place)]);
            self.changing.iter().map(of_term).fold(0.0, f64::max)
        };
        let strains: Vec<f64> = self.likelihoods.iter().map(strain).collect();
        let worst = strains.iter().copied().fold(0.0, f64::max);
        let single =
            self.change(strains.iter().map(|&strain| f64::from(strain == worst)).collect())?;
        let search = |start: &Change| {
            std::iter::successors(alternate(start), alternate).take(ALTERNATIONS).last()
        };
        let found = [drift, &single].into_iter().filter_map(search).map(odds);
        found.max_by(|a, b| a.1.total_cmp(&b.1))
    }

    fn variation(&self, pattern: Pattern, change: &Change) -> Option<Variation> {
        let Split { identified, dictionary, prior, .. } = self.split;
        // The field is the mean of the runs' own, weighted by what each shows.
        let precisions = self.precisions(change);
        let middle = dot(&precisions, &change.amounts) / precisions.iter().sum::<f64>();
        let extreme =
            |side: f64| change.amounts.iter().map(|it| side * (it - middle)).fold(0.0, f64::max);
        let reach = extreme(1.0).max(extreme(-1.0));
        let errors = Errors {
            parameters: change.places.iter().map(|&at| prior[self.changing[at]].0).collect(),
            bias: change.mean.iter().map(|part| reach * part).collect(),
            root: change.root.scaled(reach),
        };
        let probes = &identified.slopes.states;
        let doubt = Doubt::of(&identified.field, dictionary, &errors, probes);

        let (biases, rates) = (doubt.biases(probes), identified.field.function().values(probes));
        let dimension = dictionary.frame.dimension();
        let norm = |values: &[f64], state: usize| {
            values[state..].iter().step_by(dimension).map(|it| it * it).sum::<f64>().sqrt()
        };
        let span = (extreme(1.0) + extreme(-1.0)) / reach;
        let sizes =
            (0..dimension).map(|state| (state, span * norm(&biases, state) / norm(&rates, state)));
        let (state, size) =
            sizes.filter(|it| it.1.is_finite()).max_by(|a, b| a.1.total_cmp(&b.1))?;
        (size > NEGLIGIBLE).then_some(Variation { pattern, size, state, doubt })
    }
}

/// The split's prior, numbered as its likelihoods are.
fn variances(split: &Split) -> Vec<(usize, f64)> {
    split.prior.iter().map(|&(_, variance)| variance).enumerate().collect()
}

/// The same amounts, with a mean of zero and a mean square of one.
fn standardised(mut amounts: Vec<f64>) -> Vec<f64> {
    let count = amounts.len() as f64;
    let mean = amounts.iter().sum::<f64>() / count;
    amounts.iter_mut().for_each(|amount| *amount -= mean);
    let size = (dot(&amounts, &amounts) / count).sqrt().max(f64::MIN_POSITIVE);
    amounts.iter().map(|amount| amount / size).collect()
}

/// The first run after the step that best explains amounts of these precisions.
fn step(amounts: &[f64], precisions: &[f64]) -> usize {
    let explained = |first: usize| {
        let of = |runs: Range<usize>| {
            let total: f64 = precisions[runs.clone()].iter().sum();
            dot(&amounts[runs.clone()], &precisions[runs]).powi(2) / total.max(f64::MIN_POSITIVE)
        };
        of(0..first) + of(first..amounts.len())
    };
    (1..amounts.len()).max_by(|&a, &b| explained(a).total_cmp(&explained(b))).unwrap_or(1)
}

/// The runs whose amounts are more than half as far from the median as the furthest, and on its side.
fn furthest(amounts: &[f64]) -> impl Iterator<Item = usize> {
    let middle = roa_math::median(amounts.iter().copied()).unwrap_or(0.0);
    let offsets = amounts.iter().map(move |amount| amount - middle);
    let most = offsets.clone().max_by(|a, b| a.abs().total_cmp(&b.abs())).unwrap_or(0.0);
    offsets.enumerate().filter(move |(_, offset)| offset / most > 0.5).map(|(run, _)| run)
}
