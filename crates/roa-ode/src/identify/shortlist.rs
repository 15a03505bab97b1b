//! Which features each rate is offered.
//!
//! A fit's matrices have a row and a column for every feature of every rate. A few states can afford all
//! monomials in each rate. Many cannot, so each rate gets those of the coordinates that it depends on most.

use crate::expansion::{Expansion, Feature, Frame, Shape, Unit};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use roa_sim::Ellipsoid;

/// The parameters of all rates together. A matrix of them then takes 20 MB, and factorises in a twentieth of a second.
const MOST_PARAMETERS: usize = 1600;
/// Each rate has at least this many columns besides its affine ones: a few waves, a unit and some powers.
const LEAST_SPARE: usize = 20;
/// Up to this many coordinates, each rate is offered every monomial.
const FEW_COORDINATES: usize = 6;
/// With more, the waves take one in this many of the spare columns. They resolve little there, and powers more.
const WAVE_SHARE: usize = 4;
/// The cubes of this many of a rate's coordinates come before the squares of the rest.
const CLOSEST: usize = 3;
/// The spacing of the waves' frequencies: fine enough that their sum does not repeat within the ranges.
const WAVE_SPACING: f64 = 1.9;

/// Whether each rate can be offered every monomial.
pub(super) fn is_narrow(width: usize) -> bool {
    width <= FEW_COORDINATES
}

/// The powers of every monomial that a rate of `width` coordinates may have, by rising degree.
pub(super) fn monomials(width: usize) -> Vec<Vec<u8>> {
    // As high a degree as keeps them to about a hundred, and never less than springs need.
    let degree = match width {
        1 => 7,
        2 => 5,
        3 => 4,
        _ => 3,
    };
    let mut all = monomials_up_to(degree, width);
    // Products of three different coordinates are most of them, and rare in laws.
    all.retain(|powers| is_narrow(width) || powers.iter().filter(|&&power| power > 0).count() < 3);
    all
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

/// The columns that each rate may have besides its affine ones.
fn spare_columns(frame: &Frame) -> usize {
    (MOST_PARAMETERS / frame.unknown().len()).saturating_sub(1 + frame.width()).max(LEAST_SPARE)
}

/// Sines and cosines whose frequencies fill a ball evenly. Their number does not grow with the dimension.
pub(super) fn waves(frame: &Frame) -> Vec<Unit> {
    let width = frame.width();
    let mut count = [8, 36, 48][width.min(3) - 1];
    if !is_narrow(width) {
        count = count.min(spare_columns(frame).div_ceil(2 * WAVE_SHARE));
    }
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

/// For each unknown rate, its monomials by rising degree and then its units.
///
/// It has all those of `field`, and then as many as fit beside the `waves`: first of the `candidates`
/// for its state, in their order, and then of the other monomials.
pub(super) fn shortlists(
    field: &Expansion,
    candidates: &[(usize, Feature)],
    waves: usize,
) -> Vec<Vec<Feature>> {
    let (frame, width) = (&field.frame, field.frame.width());
    let all: Vec<Feature> = monomials(width).into_iter().map(Feature::Monomial).collect();
    let (certain, others) = all.split_at(if is_narrow(width) { all.len() } else { 1 + width });
    let room = 1 + width + spare_columns(frame) - waves;
    let of_state = |state: usize| {
        let mut list = certain.to_vec();
        let own = field.summands.iter().filter(|summand| summand.state == state);
        let own = own.map(|summand| (&summand.feature, usize::MAX));
        let new = candidates.iter().filter(|(owner, _)| *owner == state).map(|(_, new)| new);
        let offers = new.chain(by_relevance(others, &ranks(field, state))).map(|it| (it, room));
        let mut taken = list.len();
        for (feature, room) in own.chain(offers) {
            let fits = taken + columns(feature) <= room && !matches!(feature, Feature::Wave(_));
            if fits && !list.contains(feature) {
                taken += columns(feature);
                list.push(feature.clone());
            }
        }
        list.sort_by_key(|feature| feature.degree().unwrap_or(u8::MAX));
        list
    };
    frame.unknown().into_iter().map(of_state).collect()
}

/// The columns that a feature takes: a unit has its tangents too.
pub(super) fn columns(feature: &Feature) -> usize {
    match feature {
        Feature::Unit(unit) => 2 + unit.support().count(),
        _ => 1,
    }
}

/// Each coordinate's place, from 0, in the order of how much a state's rate depends on it.
fn ranks(field: &Expansion, state: usize) -> Vec<usize> {
    let mut weights = vec![0.0; field.frame.width()];
    let own = field.summands.iter().filter(|summand| summand.state == state);
    for summand in own.filter(|summand| !matches!(summand.feature, Feature::Wave(_))) {
        summand.feature.support().into_iter().for_each(|at| weights[at] += summand.weight.abs());
    }
    let mut order: Vec<usize> = (0..weights.len()).collect();
    // States that are listed side by side are often coupled.
    order.sort_by(|&a, &b| {
        weights[b].total_cmp(&weights[a]).then(a.abs_diff(state).cmp(&b.abs_diff(state)))
    });
    let mut ranks = vec![0; order.len()];
    order.into_iter().enumerate().for_each(|(rank, at)| ranks[at] = rank);
    ranks
}

/// Curved monomials, with those first that a rate with these ranks of the coordinates is likeliest to lack.
fn by_relevance<'a>(monomials: &'a [Feature], ranks: &[usize]) -> Vec<&'a Feature> {
    let mut sorted: Vec<&Feature> = monomials.iter().collect();
    sorted.sort_by_cached_key(|monomial| {
        let farthest = monomial.support().into_iter().map(|at| ranks[at]).max().unwrap_or(0);
        (farthest >= CLOSEST && monomial.degree() > Some(2), farthest)
    });
    sorted
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::identify::dictionary::Dictionary;

    #[test]
    fn the_parameters_are_bounded_at_every_size() {
        for states in [1, 4, 6, 7, 14, 16, 32] {
            let frame = Frame::new(&vec![0.0; states], &vec![1.0; states]);
            let unit = |at: usize| {
                let unit =
                    Unit { shape: Shape::Tanh, direction: vec![1.0; states], bias: at as f64 };
                (at % states, Feature::Unit(unit))
            };
            let candidates: Vec<_> = (0..1000).map(unit).collect();
            let dictionary = Dictionary::around(&Expansion::zero(&frame), 1.0, &candidates);
            assert!(dictionary.parameters() <= 1700, "{states}: {}", dictionary.parameters());
            let affine = dictionary.groups.iter().filter(|group| group.affine).count();
            assert_eq!(affine, states * (states + 1));
        }
    }
}
