//! Every feature that evidence may choose from, and the prior of its weight.
//!
//! Each unknown rate has one parameter for each column, and its own shortlist of features in them.
//! Parameters are in units of that rate's typical size, so the priors below hold in any units.

pub(super) use super::shortlist::monomials_up_to;

use super::shortlist::{self, shortlists, waves};
use crate::expansion::{Expansion, Feature, Frame, Shape, Summand, tabulate};
use roa_expr::Function;
use roa_math::Matrix;
use std::ops::Range;

/// The prior deviation of a constant or linear term.
const LINEAR_PRIOR: f64 = 3.0;
/// That of any other term. Nonlinear terms often dwarf the linear ones at the ends of the ranges.
const TERM_PRIOR: f64 = 10.0;
/// That of a unit's tangents, which keeps each move of its direction and bias modest.
const TANGENT_PRIOR: f64 = 0.5;
/// The longest move of a unit's argument in one step, beyond which its tangents mislead.
const LONGEST_SHIFT: f64 = 0.7;

/// The spectrum of the kernel.
#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize, serde::Deserialize)]
pub(super) enum Spectrum {
    /// Close to a Gaussian kernel's.
    Smooth,
    /// Matérn's of order 3/2, which allows sharper corners.
    Rough,
}

/// Parameters that are chosen or left out together.
#[derive(Debug, Clone)]
pub(super) struct Group {
    /// Which of the unknown rates it belongs to.
    pub rate: usize,
    pub parameters: Range<usize>,
    /// Whether it is a constant or linear term.
    pub affine: bool,
}

/// The candidate features. A rate's columns are its monomials, each of its units with its tangents,
/// idle ones that make all rates as long, and the waves.
#[derive(Debug, Clone)]
pub(super) struct Dictionary {
    pub frame: Frame,
    /// The states whose rates are unknown, and the typical size of each such rate.
    pub rates: Vec<(usize, f64)>,
    pub groups: Vec<Group>,
    /// The feature of each output of [`Self::function`]. A unit's tangents have none.
    features: Vec<Option<Feature>>,
    /// The output that each parameter weighs. An idle one has the constant, and is in no prior.
    outputs: Vec<usize>,
    first_wave: usize,
}

impl Dictionary {
    /// The dictionary with the features of `field`, and as many of `candidates` as there is room for.
    ///
    /// Those are each offered to one state. `typical_rate` is in scales for each unit of time.
    pub fn around(field: &Expansion, typical_rate: f64, candidates: &[(usize, Feature)]) -> Self {
        let frame = &field.frame;
        let size = |state: usize| (state, typical_rate * frame.scales[state]);
        let rates: Vec<(usize, f64)> = frame.unknown().into_iter().map(size).collect();
        let waves: Vec<Feature> = waves(frame).into_iter().map(Feature::Wave).collect();
        let lists = shortlists(field, candidates, waves.len());
        let length = |list: &Vec<Feature>| list.iter().map(shortlist::columns).sum();
        let first_wave = lists.iter().map(length).max().unwrap_or(0);

        let (mut features, mut outputs, mut groups) = (Vec::new(), Vec::new(), Vec::new());
        let mut outputs_of = |feature: &Feature| {
            let known = features.iter().position(|it: &Option<_>| it.as_ref() == Some(feature));
            let (first, count) = (known.unwrap_or(features.len()), shortlist::columns(feature));
            if known.is_none() {
                features.push(Some(feature.clone()));
                features.resize(first + count, None);
            }
            first..first + count
        };
        for (rate, list) in lists.iter().enumerate() {
            let start = outputs.len();
            for feature in list {
                let (first, affine) = (outputs.len(), matches!(feature.degree(), Some(0 | 1)));
                outputs.extend(outputs_of(feature));
                groups.push(Group { rate, affine, parameters: first..outputs.len() });
            }
            outputs.resize(start + first_wave, 0);
            outputs.extend(waves.iter().flat_map(&mut outputs_of));
        }
        Self { frame: frame.clone(), rates, groups, features, outputs, first_wave }
    }

    /// The parameters of each rate.
    pub fn columns(&self) -> usize {
        self.parameters() / self.rates.len()
    }

    pub fn parameters(&self) -> usize {
        self.outputs.len()
    }

    /// The function from a state to every feature of any rate, and to the units' tangents.
    pub fn function(&self) -> Function {
        self.frame.function(|graph, coordinates| {
            let mut terms = Vec::new();
            for feature in self.features.iter().flatten() {
                terms.push(feature.term(graph, coordinates));
                if let Feature::Unit(unit) = feature {
                    terms.extend(unit.tangents(graph, coordinates));
                }
            }
            terms
        })
    }

    /// For each parameter, the output of [`Self::function`] that it weighs.
    pub fn outputs(&self) -> &[usize] {
        &self.outputs
    }

    /// The feature that a parameter weighs, unless that is a tangent.
    fn feature(&self, parameter: usize) -> Option<&Feature> {
        self.features[self.outputs[parameter]].as_ref()
    }

    /// Each parameter of a group with its prior variance.
    pub fn prior(&self, group: usize) -> impl Iterator<Item = (usize, f64)> {
        let Group { parameters, affine, .. } = self.groups[group].clone();
        let first = if affine { LINEAR_PRIOR } else { TERM_PRIOR };
        parameters.enumerate().map(move |(place, parameter)| {
            (parameter, if place == 0 { first } else { TANGENT_PRIOR }.powi(2))
        })
    }

    /// Whether a group is a monomial of at most the third degree, or of the first if there are many states.
    pub fn is_low_order(&self, group: usize) -> bool {
        let most = if self.frame.width() <= 4 { 3 } else { 1 };
        self.degree(group).is_some_and(|degree| degree <= most)
    }

    /// A group's degree, if it is a monomial.
    pub fn degree(&self, group: usize) -> Option<u8> {
        self.feature(self.groups[group].parameters.start)?.degree()
    }

    /// A group's rate and coordinate, if it depends on just one.
    pub fn axis(&self, group: usize) -> Option<(usize, usize)> {
        let Group { rate, parameters, .. } = &self.groups[group];
        let [coordinate] = self.feature(parameters.start)?.support()[..] else { return None };
        Some((*rate, coordinate))
    }

    /// Whether a group is a sine.
    pub fn is_sine(&self, group: usize) -> bool {
        let feature = self.feature(self.groups[group].parameters.start);
        matches!(feature, Some(Feature::Unit(unit)) if unit.shape == Shape::Sine)
    }

    /// Whether a parameter is the constant of its rate.
    pub fn is_constant(&self, parameter: usize) -> bool {
        parameter.is_multiple_of(self.columns())
    }

    /// Whether a parameter is one of a kernel's.
    pub fn is_wave(&self, parameter: usize) -> bool {
        parameter % self.columns() >= self.first_wave
    }

    /// Whether a group is a unit with its tangents.
    pub fn is_unit(&self, group: usize) -> bool {
        self.groups[group].parameters.len() > 1
    }

    /// Whether a group is a monomial above the first degree.
    pub fn is_curved_monomial(&self, group: usize) -> bool {
        !self.groups[group].affine && !self.is_unit(group)
    }

    /// Each wave parameter of a rate with its prior variance, for a kernel of this amplitude.
    pub fn kernel_prior(
        &self,
        rate: usize,
        spectrum: Spectrum,
        amplitude: f64,
    ) -> Vec<(usize, f64)> {
        let (knee, order) = match spectrum {
            Spectrum::Smooth => (3.5_f64, 7.0),
            Spectrum::Rough => (2.5, 1.5),
        };
        let density = |feature: &Feature| match feature {
            Feature::Wave(wave) => {
                let frequency = roa_math::dot(&wave.direction, &wave.direction);
                (1.0 + frequency / knee.powi(2)).powf(-order - 0.5 * wave.direction.len() as f64)
            }
            _ => 0.0,
        };
        let densities: Vec<f64> = (self.first_wave..self.columns())
            .filter_map(|wave| self.feature(wave))
            .map(density)
            .collect();
        let unit = 2.0 * amplitude * amplitude / densities.iter().sum::<f64>();
        (rate * self.columns() + self.first_wave..)
            .zip(densities.into_iter().map(|density| unit * density))
            .collect()
    }

    /// The parameters of `field`, whose features must all be in the dictionary.
    pub fn weights(&self, field: &Expansion) -> Vec<f64> {
        let mut weights = vec![0.0; self.parameters()];
        for summand in &field.summands {
            let Some(rate) = self.rates.iter().position(|(state, _)| *state == summand.state)
            else {
                continue;
            };
            let mut own = rate * self.columns()..(rate + 1) * self.columns();
            if let Some(parameter) = own.find(|&at| self.feature(at) == Some(&summand.feature)) {
                weights[parameter] += summand.weight / self.rates[rate].1;
            }
        }
        weights
    }

    /// The field of these parameters and their errors.
    ///
    /// Each unit moves as far as its tangents' weights say. That is right to first order only, and
    /// units can nearly cancel other terms, so those take up the difference at a batch of `probes`.
    pub fn field(&self, weights: &[f64], errors: &[f64], probes: &[f64]) -> Expansion {
        let mut field = self.moved(weights, errors);
        if field.summands.iter().any(|summand| matches!(summand.feature, Feature::Unit(_))) {
            let design = tabulate(&self.function(), probes);
            let mut mixes = Matrix::zeros(self.frame.dimension(), design.columns());
            for (parameter, (weight, &output)) in weights.iter().zip(&self.outputs).enumerate() {
                let (state, size) = self.rates[parameter / self.columns()];
                mixes[(state, output)] += size * weight;
            }
            field.match_rates(probes, design.times_transposed(&mixes).entries());
        }
        field
    }

    fn moved(&self, weights: &[f64], errors: &[f64]) -> Expansion {
        let summand = |parameter: usize| {
            let ((state, size), weight) =
                (self.rates[parameter / self.columns()], weights[parameter]);
            let feature = match self.feature(parameter).filter(|_| weight != 0.0)? {
                Feature::Unit(unit) => {
                    let tangents = &weights[parameter + 1..][..1 + unit.support().count()];
                    let reach =
                        unit.direction.iter().map(|part| part.abs()).fold(1.0, f64::max).sqrt();
                    let length =
                        tangents.iter().map(|tangent| (tangent / weight).abs()).sum::<f64>();
                    let share = (LONGEST_SHIFT * reach / length).min(1.0);
                    Feature::Unit(
                        unit.shifted(
                            &tangents
                                .iter()
                                .map(|tangent| share * tangent / weight)
                                .collect::<Vec<_>>(),
                        ),
                    )
                }
                other => other.clone(),
            };
            Some(Summand { state, feature, weight: weight * size, error: errors[parameter] * size })
        };
        Expansion {
            frame: self.frame.clone(),
            summands: (0..self.parameters()).filter_map(summand).collect(),
        }
    }
}
