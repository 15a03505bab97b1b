//! One step of the 5(4) Runge-Kutta pair of Tsitouras (2011), on blocks of states.
//!
//! It has the stages of Dormand and Prince's pair, and needs a tenth fewer steps for one accuracy.

use crate::Field;
use crate::field::{LANES, Lanes};

/// The stage weights. The last row is the step itself, so its rate begins the next step.
#[rustfmt::skip]
const STAGES: [[f64; 6]; 6] = [
    [0.161, 0.0, 0.0, 0.0, 0.0, 0.0],
    [-0.008480655492356989, 0.335480655492357, 0.0, 0.0, 0.0, 0.0],
    [2.8971530571054935, -6.359448489975075, 4.3622954328695815, 0.0, 0.0, 0.0],
    [5.325864828439257, -11.748883564062828, 7.4955393428898365, -0.09249506636175525, 0.0, 0.0],
    [5.86145544294642, -12.92096931784711, 8.159367898576159, -0.071584973281401, -0.028269050394068383, 0.0],
    [0.09646076681806523, 0.01, 0.4798896504144996, 1.379008574103742, -3.290069515436081, 2.324710524099774],
];
/// The difference between the fifth- and fourth-order steps.
const ERROR: [f64; 7] = [
    -0.001780011052225777,
    -0.0008164344596567469,
    0.007880878010261995,
    -0.1447110071732629,
    0.5823571654525552,
    -0.45808210592918697,
    1.0 / 66.0,
];

/// Columns that start on a cache line, since a vector that straddles two is slower to store.
pub(super) struct Columns {
    floats: Vec<f64>,
    skipped: usize,
}

impl Columns {
    pub fn new(count: usize) -> Self {
        const LINE: usize = 64;
        let floats = vec![0.0; (count + 1) * LANES];
        Self { skipped: floats.as_ptr().align_offset(LINE).min(LANES), floats }
    }
}

impl std::ops::Deref for Columns {
    type Target = [Lanes];

    #[inline(always)]
    fn deref(&self) -> &[Lanes] {
        self.floats[self.skipped..].as_chunks().0
    }
}

impl std::ops::DerefMut for Columns {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [Lanes] {
        self.floats[self.skipped..].as_chunks_mut().0
    }
}

/// The two ends of a step, with the rates at them and at the stages between.
pub(super) struct Step {
    dimension: usize,
    pub from: Columns,
    pub to: Columns,
    /// The first is the rate at `from`, and the last that at `to`.
    pub rates: [Columns; 7],
}

impl Step {
    pub fn new(dimension: usize, blocks: usize) -> Self {
        let columns = || Columns::new(dimension * blocks);
        Self {
            dimension,
            from: columns(),
            to: columns(),
            rates: std::array::from_fn(|_| columns()),
        }
    }

    /// Steps the first `count` lanes by their `lengths`.
    #[inline(always)]
    pub fn attempt(&mut self, field: &dyn Field, count: usize, lengths: &[Lanes]) {
        let lengths = &lengths[..count.div_ceil(LANES)];
        self.stage::<1>(field, count, lengths);
        self.stage::<2>(field, count, lengths);
        self.stage::<3>(field, count, lengths);
        self.stage::<4>(field, count, lengths);
        self.stage::<5>(field, count, lengths);
        self.stage::<6>(field, count, lengths);
    }

    /// Makes the end of this step the start of the next, and the reverse.
    #[inline(always)]
    pub fn swap_ends(&mut self) {
        std::mem::swap(&mut self.from, &mut self.to);
        self.rates.swap(0, 6);
    }

    #[inline(always)]
    fn stage<const KNOWN: usize>(&mut self, field: &dyn Field, count: usize, lengths: &[Lanes]) {
        let used = lengths.len() * self.dimension;
        let (from, to) = (&self.from[..used], &mut self.to[..used]);
        let mut rates = [from; KNOWN];
        rates.iter_mut().zip(&self.rates).for_each(|(used_rates, all)| *used_rates = &all[..used]);
        for (block, lengths) in lengths.iter().enumerate() {
            for column in block * self.dimension..(block + 1) * self.dimension {
                let mut sum = weighted_sum(&STAGES[KNOWN - 1], &rates, column);
                for lane in 0..LANES {
                    sum[lane] = lengths[lane].mul_add(sum[lane], from[column][lane]);
                }
                to[column] = sum;
            }
        }
        field.write_block_rates(count, to, &mut self.rates[KNOWN][..used]);
    }

    /// The estimated error in one column, over the length of the step.
    #[inline(always)]
    pub fn error_rate(&self, column: usize) -> Lanes {
        let [a, b, c, d, e, f, g] = &self.rates;
        weighted_sum(&ERROR, &[a, b, c, d, e, f, g], column)
    }
}

#[inline(always)]
fn weighted_sum<const N: usize>(weights: &[f64], terms: &[&[Lanes]; N], column: usize) -> Lanes {
    let mut sum = terms[0][column];
    sum.iter_mut().for_each(|value| *value *= weights[0]);
    for index in 1..N {
        let term = &terms[index][column];
        for lane in 0..LANES {
            sum[lane] = weights[index].mul_add(term[lane], sum[lane]);
        }
    }
    sum
}

/// The factor for the next step's length: 0.85 error^(-1/5), within bounds. A float's bits are its
/// logarithm to 6%, which is close enough, and shifts divide them by ten in any instruction set.
#[inline(always)]
pub(super) fn step_factor(squared_error: f64) -> f64 {
    const fn tenth(bits: u64) -> u64 {
        (bits >> 4) + (bits >> 5) + (bits >> 8) + (bits >> 9)
    }
    const ONE: u64 = 1.0f64.to_bits();
    // NaN has larger bits than any number, and so gets the smallest factor.
    let factor = 0.85 * f64::from_bits(ONE + tenth(ONE) - tenth(squared_error.to_bits()));
    larger(smaller(factor, 5.0), 0.2)
}

/// `a.max(b)` as one instruction, which gives `b` if either is NaN.
#[inline(always)]
pub(super) fn larger(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

/// As [`larger`].
#[inline(always)]
pub(super) fn smaller(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// x' = 1 + x² from 1 has the solution tan(t + π/4).
    #[test]
    fn the_step_is_of_fifth_order_and_its_estimate_of_fourth() {
        let mut step = Step::new(1, 1);
        (step.from[0], step.rates[0][0]) = ([1.0; LANES], [2.0; LANES]);
        let lengths: Lanes = std::array::from_fn(|lane| 0.2 / (1 + lane) as f64);
        step.attempt(&crate::field(1, |x, rate| rate[0] = 1.0 + x[0] * x[0]), LANES, &[lengths]);
        let error =
            |lane: usize| step.to[0][lane] - (lengths[lane] + std::f64::consts::FRAC_PI_4).tan();
        let estimate = |lane: usize| lengths[lane] * step.error_rate(0)[lane];
        // Halving the step divides its error by 2^6, and the estimate by 2^5.
        let order = |size: &dyn Fn(usize) -> f64| (size(15) / size(31)).abs().log2();
        assert!((order(&error) - 6.0).abs() < 0.5, "{}", order(&error));
        assert!((order(&estimate) - 5.0).abs() < 0.3, "{}", order(&estimate));
    }

    #[test]
    fn the_step_factor_follows_the_fifth_root() {
        for error in [1e-3, 0.1, 1.0, 7.0, 900.0_f64] {
            assert!((step_factor(error * error) / (0.85 * error.powf(-0.2)) - 1.0).abs() < 0.07);
        }
        assert_eq!(
            [0.0, f64::INFINITY, f64::NAN, -f64::NAN].map(step_factor),
            [5.0, 0.2, 0.2, 0.2]
        );
    }
}
