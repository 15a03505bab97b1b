//! Every feature that evidence may choose from, and the prior of its weight.
//!
//! Each unknown rate has one parameter for each column. Parameters are in units of that rate's
//! typical size, so the priors below hold in any units.

use crate::expansion::{Expansion, Feature, Frame, Shape, Summand, Unit, tabulate};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use roa_expr::Function;
use roa_math::Matrix;
use roa_sim::Ellipsoid;
use std::ops::Range;

/// The prior deviation of a constant or linear term.
const LINEAR_PRIOR: f64 = 3.0;
/// That of any other term. Nonlinear terms often dwarf the linear ones at the ends of the ranges.
const TERM_PRIOR: f64 = 10.0;
/// That of a unit's tangents, which keeps each move of its direction and bias modest.
const TANGENT_PRIOR: f64 = 0.5;
/// The spacing of the waves' frequencies: fine enough that their sum does not repeat within the ranges.
const WAVE_SPACING: f64 = 1.9;
/// The longest move of a unit's argument in one step, beyond which its tangents mislead.
const LONGEST_SHIFT: f64 = 0.7;

/// The spectrum of the kernel.
#[derive(Debug, Clone, Copy, PartialEq)]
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

/// The candidate features. Its columns are the monomials, each unit with its tangents, and the waves.
#[derive(Debug, Clone)]
pub(super) struct Dictionary {
    pub frame: Frame,
    /// The states whose rates are unknown, and the typical size of each such rate.
    pub rates: Vec<(usize, f64)>,
    pub groups: Vec<Group>,
    /// The feature of each column. A unit's tangents have none.
    columns: Vec<Option<Feature>>,
    first_wave: usize,
}

/// The powers of every candidate monomial for `width` coordinates, by rising degree.
pub(super) fn monomials(width: usize) -> Vec<Vec<u8>> {
    // As high a degree as keeps them to about a hundred.
    let degree = match width {
        1 => 7,
        2 => 5,
        3 => 4,
        4..=6 => 3,
        7..=14 => 2,
        _ => 1,
    };
    monomials_up_to(degree, width)
}

/// The powers of every monomial of at most this degree, by rising degree.
pub(super) fn monomials_up_to(degree: u8, width: usize) -> Vec<Vec<u8>> {
    let mut all = vec![vec![0u8; width]];
    let mut parent = 0;
    while all[parent].iter().sum::<u8>() < degree {
        for coordinate in all[parent].iter().rposition(|&power| power > 0).unwrap_or(0)..width {
            let mut powers = all[parent].clone();
            powers[coordinate] += 1;
            all.push(powers);
        }
        parent += 1;
    }
    all
}

/// Sines and cosines whose frequencies fill a ball evenly. Their number does not grow with the dimension.
fn waves(width: usize) -> Vec<Unit> {
    let count = [8, 36, 48][width.min(3) - 1];
    let ball = Ellipsoid::ball(&vec![0.0; width], &vec![1.0; width], 1.0).volume();
    let mut rng = StdRng::seed_from_u64(0);
    let mut waves = Vec::new();
    for index in 0..count {
        let radius = WAVE_SPACING * ((2 * index + 1) as f64 / ball).powf(1.0 / width as f64);
        let mut direction: Vec<f64> = (0..width).map(|_| rng.sample(StandardNormal)).collect();
        if width == 2 {
            let golden_turn = std::f64::consts::PI * 0.618_033_988_75 * index as f64;
            direction = vec![golden_turn.cos(), golden_turn.sin()];
        }
        let length = roa_math::dot(&direction, &direction).sqrt();
        direction.iter_mut().for_each(|part| *part *= radius / length);
        waves.extend([0.0, std::f64::consts::FRAC_PI_2].map(|bias| Unit {
            shape: Shape::Sine,
            direction: direction.clone(),
            bias,
        }));
    }
    waves
}

impl Dictionary {
    /// `units` are each offered to one state. `typical_rate` is in scales for each unit of time.
    pub fn new(frame: &Frame, typical_rate: f64, units: &[(usize, Unit)]) -> Self {
        let rates: Vec<(usize, f64)> = frame
            .unknown()
            .into_iter()
            .map(|state| (state, typical_rate * frame.scales[state]))
            .collect();
        let monomials = monomials(frame.width());
        let mut columns: Vec<Option<Feature>> =
            monomials.iter().cloned().map(Feature::Monomial).map(Some).collect();
        let mut spans = Vec::new();
        for (state, unit) in units {
            let first = columns.len();
            columns.push(Some(Feature::Unit(unit.clone())));
            columns.resize(first + 2 + unit.support().count(), None);
            spans.push((*state, first..columns.len()));
        }
        let first_wave = columns.len();
        columns.extend(waves(frame.width()).into_iter().map(Feature::Wave).map(Some));

        let mut groups = Vec::new();
        for (rate, &(state, _)) in rates.iter().enumerate() {
            let group = |span: Range<usize>| Group {
                rate,
                affine: span.start <= frame.width(),
                parameters: rate * columns.len() + span.start..rate * columns.len() + span.end,
            };
            groups.extend((0..monomials.len()).map(|column| group(column..column + 1)));
            groups.extend(
                spans
                    .iter()
                    .filter(|(owner, _)| *owner == state)
                    .map(|(_, span)| group(span.clone())),
            );
        }
        Self { frame: frame.clone(), rates, groups, columns, first_wave }
    }

    /// The dictionary with the units of `field`, and those of `candidates` that it lacks.
    pub fn around(field: &Expansion, typical_rate: f64, candidates: &[(usize, Unit)]) -> Self {
        let own = field.summands.iter().filter_map(|summand| match &summand.feature {
            Feature::Unit(unit) => Some((summand.state, unit.clone())),
            _ => None,
        });
        let own: Vec<(usize, Unit)> = own.collect();
        let new = candidates.iter().filter(|unit| !own.contains(unit));
        Self::new(&field.frame, typical_rate, &own.iter().chain(new).cloned().collect::<Vec<_>>())
    }

    pub fn columns(&self) -> usize {
        self.columns.len()
    }

    pub fn parameters(&self) -> usize {
        self.rates.len() * self.columns()
    }

    /// The function from a state to every column.
    pub fn function(&self) -> Function {
        self.frame.function(|graph, coordinates| {
            let mut terms = Vec::new();
            for feature in self.columns.iter().flatten() {
                terms.push(feature.term(graph, coordinates));
                if let Feature::Unit(unit) = feature {
                    terms.extend(unit.tangents(graph, coordinates));
                }
            }
            terms
        })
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
        match &self.columns[self.groups[group].parameters.start % self.columns()] {
            Some(Feature::Monomial(powers)) => Some(powers.iter().sum()),
            _ => None,
        }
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
        let densities: Vec<f64> =
            self.columns[self.first_wave..].iter().flatten().map(density).collect();
        let unit = 2.0 * amplitude * amplitude / densities.iter().sum::<f64>();
        (rate * self.columns() + self.first_wave..)
            .zip(densities.into_iter().map(|density| unit * density))
            .collect()
    }

    /// The parameters of `field`, whose features must all be in the dictionary.
    pub fn weights(&self, field: &Expansion) -> Vec<f64> {
        let mut weights = vec![0.0; self.parameters()];
        for summand in &field.summands {
            let rate = self.rates.iter().position(|(state, _)| *state == summand.state);
            let column =
                self.columns.iter().position(|feature| feature.as_ref() == Some(&summand.feature));
            if let Some((rate, column)) = rate.zip(column) {
                weights[rate * self.columns() + column] += summand.weight / self.rates[rate].1;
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
            let mut meant = Matrix::zeros(self.frame.dimension(), design.rows());
            for (&(state, size), weights) in
                self.rates.iter().zip(weights.chunks_exact(self.columns()))
            {
                roa_math::add_scaled(meant.row_mut(state), size, &design.apply(weights));
            }
            field.match_rates(probes, meant.transpose().entries());
        }
        field
    }

    fn moved(&self, weights: &[f64], errors: &[f64]) -> Expansion {
        let summand = |parameter: usize| {
            let ((state, size), weight) =
                (self.rates[parameter / self.columns()], weights[parameter]);
            let feature = match self.columns[parameter % self.columns()]
                .as_ref()
                .filter(|_| weight != 0.0)?
            {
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
