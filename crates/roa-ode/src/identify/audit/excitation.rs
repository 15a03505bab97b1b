//! Finds a polynomial that is zero on every run, as x y is when one state is disturbed at a time.
//!
//! Any multiple of it could be added to any rate, and the runs would be the same. The posterior misses
//! that: it takes the noise on the runs for motion that would have shown the term.

use crate::expansion::{Feature, Frame, tabulate};
use crate::identify::dictionary::monomials_up_to;
use rand::SeedableRng;
use rand::rngs::StdRng;
use rand::seq::SliceRandom;
use roa_expr::{Function, Term};
use roa_math::Matrix;

/// The runs lie where a polynomial is zero if they are within this many deviations of the noise of it.
/// Smoothing leaves about half of one.
const WITHIN_NOISE: f64 = 1.5;
/// A curved one must also be below this share of its size between the runs, or it only shows that they are noisy.
const VANISHES: f64 = 0.1;
/// A polynomial is weakly excited if it is below this share of its size midway between the runs. Tuned.
const WEAK: f64 = 0.3;
/// It may then be this many times as large in the region as on any run. Its square is about twice what they showed.
const BEYOND: f64 = 1.5;
/// That is no limit worth having unless it rules out this share of the states midway between the runs.
const NOTABLE: f64 = 0.01;
/// The most such polynomials that are kept, weakest first, since each is evaluated at every state that is tried.
const MOST_WEAK: usize = 32;
/// The highest degree: three states disturbed in pairs never show their product.
const HIGHEST: u8 = 3;
/// The most monomials, which is all of degree 2 for 32 states.
const MOST_TERMS: usize = 600;
/// No state is taken to be measured finer than this share of its scale, which the fit would not honour.
const FINEST: f64 = 1e-3;
/// A share of each monomial's mean square that it always has, so that the matrices factorise.
const JITTER: f64 = 1e-11;
/// The most starts that are proposed.
const STARTS: usize = 4;

/// A combination of the states that the runs never disturbed.
#[derive(Debug, Clone)]
pub struct Unexcited {
    /// Its degree. At 1 the runs lie in a plane, and at more on some lines or a curved surface.
    pub degree: u8,
    /// The states that it mostly depends on.
    pub states: Vec<usize>,
    /// States between the runs, from which new runs would show it.
    pub starts: Vec<Vec<f64>>,
    /// Where the runs still speak for the field, if they disturbed it by more than their noise.
    pub support: Option<Support>,
}

/// The states at which the barely excited polynomials are little larger than on some run.
#[derive(Debug, Clone)]
pub struct Support {
    /// The function from a state to the sum of their squares.
    size: Function,
    limit: f64,
}

impl Support {
    /// Whether it holds each of a batch of states.
    pub fn holds(&self, states: &[f64]) -> Vec<bool> {
        self.size.values(states).into_iter().map(|size| size <= self.limit).collect()
    }
}

/// The one of the lowest degree, if `probes` leave any. They are a batch of states spread along the runs.
pub(super) fn find(frame: &Frame, probes: &[f64], noise: &[f64]) -> Option<Unexcited> {
    never_excited(frame, probes, noise).or_else(|| barely_excited(frame, probes))
}

/// Starts that scatter about a few lines do show the product of two states, but say nothing of its square.
fn barely_excited(frame: &Frame, probes: &[f64]) -> Option<Unexcited> {
    let midway = midway(frame, probes);
    degrees(frame, HIGHEST).skip(1).find_map(|(degree, powers)| {
        // Without the constant, a run that keeps its distance from the centre is no such case.
        let terms = terms(frame, &powers[1..]);
        let [on, off] = [probes, &midway].map(|states| tabulate(&terms, states));
        let weak = dominant(&off.transposed_times(&off), &on.transposed_times(&on), WEAK.powi(-2))?
            .transpose();
        let of_rows = |rows: usize, finish: for<'g> fn(Term<'g>) -> Term<'g>| {
            frame.function(|graph, _| {
                let terms = graph.call(&terms, &graph.inputs());
                let parts = (0..rows).map(|row| finish(graph.dot(0.0, weak.row(row), &terms)));
                vec![parts.fold(graph.constant(0.0), |sum, part| sum + part)]
            })
        };
        let size = of_rows(weak.rows().min(MOST_WEAK), |part| part.square());
        let limit = BEYOND.powi(2) * size.values(probes).into_iter().fold(0.0, f64::max);
        let support = Support { size, limit };
        let held = support.holds(&midway);
        let is_notable =
            held.iter().filter(|is| !**is).count() as f64 > NOTABLE * held.len() as f64;
        is_notable.then(|| Unexcited {
            support: Some(support),
            ..describe(degree, frame, &of_rows(1, |part| part), &midway)
        })
    })
}

/// Each degree from 1 to `highest` that has few enough monomials, with those up to it.
fn degrees(frame: &Frame, highest: u8) -> impl Iterator<Item = (u8, Vec<Vec<u8>>)> {
    let all = (1..=highest).map(|degree| (degree, monomials_up_to(degree, frame.width())));
    all.take_while(|(_, powers)| powers.len() <= MOST_TERMS)
}

fn never_excited(frame: &Frame, probes: &[f64], noise: &[f64]) -> Option<Unexcited> {
    let noise: Vec<f64> =
        noise.iter().zip(&frame.scales).map(|(noise, scale)| noise.max(FINEST * scale)).collect();
    let between = between(frame, probes);
    degrees(frame, HIGHEST).find_map(|(degree, powers)| {
        let terms = terms(frame, &powers);
        let quiet = within_noise(&terms, probes, &noise)?;
        let [on, off] = [probes, &between].map(|states| &tabulate(&terms, states) * &quiet);
        let [on, off] = [on, off].map(|values| values.transposed_times(&values));
        let weights = match degree {
            1 => {
                quiet.apply(&(0..quiet.columns()).map(|at| f64::from(at == 0)).collect::<Vec<_>>())
            }
            _ => quiet.apply(&first_column(&dominant(&off, &on, VANISHES.powi(-2))?)),
        };
        let polynomial = frame.function(|graph, _| {
            vec![graph.dot(0.0, &weights, &graph.call(&terms, &graph.inputs()))]
        });
        Some(describe(degree, frame, &polynomial, &between))
    })
}

/// The lowest degree, up to `highest`, of a polynomial that is far smaller at `probes` than midway between them.
pub(in crate::identify) fn weak_degree(frame: &Frame, probes: &[f64], highest: u8) -> Option<u8> {
    let (midway, (highest, powers)) = (midway(frame, probes), degrees(frame, highest).last()?);
    let values = [probes, &midway].map(|states| tabulate(&terms(frame, &powers), states));
    let [on, off] = values.map(|values| values.transposed_times(&values));
    (2..=highest).find(|&degree| {
        let low: Vec<usize> =
            (0..powers.len()).filter(|&at| powers[at].iter().sum::<u8>() <= degree).collect();
        dominant(&off.select(&low), &on.select(&low), WEAK.powi(-2)).is_some()
    })
}

/// As many states as `probes`, each midway between two of them.
fn midway(frame: &Frame, probes: &[f64]) -> Vec<f64> {
    let mut others: Vec<&[f64]> = probes.chunks_exact(frame.dimension()).collect();
    others.shuffle(&mut StdRng::seed_from_u64(0));
    let midway = |(at, value): (usize, &f64)| {
        let (other, i) = (others[at / frame.dimension()], at % frame.dimension());
        let own = &probes[at - i..][..frame.dimension()];
        value + 0.5 * (frame.offset(other, i) - frame.offset(own, i))
    };
    probes.iter().enumerate().map(midway).collect()
}

/// The function from a state to the monomials with these powers.
fn terms(frame: &Frame, powers: &[Vec<u8>]) -> Function {
    frame.function(|graph, coordinates| {
        let term = |powers: &Vec<u8>| Feature::Monomial(powers.clone()).term(graph, coordinates);
        powers.iter().map(term).collect()
    })
}

/// A column for each polynomial of `terms` that the noise alone could have moved as much as it moves at `probes`.
fn within_noise(terms: &Function, probes: &[f64], noise: &[f64]) -> Option<Matrix> {
    let values = tabulate(terms, probes);
    let mut from_noise = Matrix::zeros(terms.outputs(), terms.outputs());
    for (state, deviation) in noise.iter().enumerate() {
        let mut moved = probes.to_vec();
        moved[state..].iter_mut().step_by(noise.len()).for_each(|value| *value += deviation);
        from_noise.add_gram((&tabulate(terms, &moved) - &values).entries());
    }
    dominant(&from_noise, &values.transposed_times(&values), WITHIN_NOISE.powi(-2))
}

/// The directions in which `form` is more than `least` times `unit`, as columns, most of all first. There may be none.
fn dominant(form: &Matrix, unit: &Matrix, least: f64) -> Option<Matrix> {
    let size = form.rows();
    let jitter: Vec<f64> = (0..size).map(|i| JITTER * (unit[(i, i)] + form[(i, i)])).collect();
    let root = (unit + &Matrix::diagonal(&jitter)).cholesky()?.inverse_root();
    let (values, vectors) = root.transposed_times(&(form * &root)).symmetric_eigen()?;
    let count = values.iter().filter(|value| **value > least).count();
    (count > 0).then(|| &root * &Matrix::from_fn(size, count, |i, j| vectors[(i, size - 1 - j)]))
}

fn first_column(matrix: &Matrix) -> Vec<f64> {
    (0..matrix.rows()).map(|row| matrix[(row, 0)]).collect()
}

/// As many states as `probes`, each made of the components of different ones.
fn between(frame: &Frame, probes: &[f64]) -> Vec<f64> {
    let (dimension, rng) = (frame.dimension(), &mut StdRng::seed_from_u64(0));
    let mut table = Matrix::new(probes.len() / dimension, dimension, probes.to_vec()).transpose();
    (0..dimension).for_each(|state| table.row_mut(state).shuffle(rng));
    table.transpose().entries().to_vec()
}

fn describe(degree: u8, frame: &Frame, polynomial: &Function, between: &[f64]) -> Unexcited {
    /// A state matters if the polynomial's slope along it is this share of the largest.
    const MATTERS: f64 = 0.25;
    /// Starts are proposed at this share of the runs' reach, since nothing is known of their fate.
    const DISTANCE: f64 = 0.3;
    let dimension = frame.dimension();
    let slopes = tabulate(&polynomial.jacobian(), between);
    let slopes = slopes.transposed_times(&slopes);
    let sizes: Vec<f64> = (0..dimension).map(|i| slopes[(i, i)].sqrt() * frame.scales[i]).collect();
    let largest = sizes.iter().copied().fold(0.0, f64::max);
    let states: Vec<usize> = (0..dimension).filter(|&i| sizes[i] >= MATTERS * largest).collect();

    let at_distance = |state: &[f64]| -> Vec<f64> {
        let offset = |i| if states.contains(&i) { frame.offset(state, i) } else { 0.0 };
        let offsets: Vec<f64> = (0..dimension).map(offset).collect();
        let stretch = DISTANCE / frame.length(&offsets).max(f64::MIN_POSITIVE);
        offsets
            .iter()
            .zip(&frame.centre)
            .map(|(offset, centre)| centre + stretch * offset)
            .collect()
    };
    let options: Vec<Vec<f64>> = between.chunks_exact(dimension).map(at_distance).collect();
    let mut ranked: Vec<_> =
        polynomial.values(&options.concat()).into_iter().zip(options).collect();
    ranked.sort_by(|a, b| b.0.abs().total_cmp(&a.0.abs()));
    let mut starts: Vec<Vec<f64>> = Vec::new();
    for (_, option) in ranked.into_iter().take(between.len() / dimension / 2) {
        let apart = |other: &Vec<f64>| {
            let offsets: Vec<f64> = option.iter().zip(other).map(|(a, b)| a - b).collect();
            frame.length(&offsets) > DISTANCE
        };
        if starts.len() < STARTS && starts.iter().all(apart) {
            starts.push(option);
        }
    }
    Unexcited { degree, states, starts, support: None }
}
