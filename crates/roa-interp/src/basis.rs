//! Gaussian bumps on a grid, as wide as they are apart.
//!
//! With `φ_j(u) = exp(-(u - j)² / 2)`, the sum of `φ_j(u) φ_j(v)` over `j` is
//! `√π exp(-(u - v)² / 4)` to four digits: the RBF kernel with a bandwidth of √2 spacings.

use std::sync::LazyLock;

/// The bumps that count at one time. Those left out are below 3e-11.
pub(crate) const SUPPORT: usize = 14;
/// How many of them are centred before the grid cell that holds the time.
pub(crate) const BEFORE: usize = SUPPORT / 2 - 1;

static PROFILE: LazyLock<[f64; SUPPORT]> =
    LazyLock::new(|| std::array::from_fn(|bump| (-0.5 * centre(bump).powi(2)).exp()));

fn centre(bump: usize) -> f64 {
    bump as f64 - BEFORE as f64
}

/// Bump `j` is centred at `origin + (j - BEFORE) * spacing`.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Grid {
    pub origin: f64,
    pub spacing: f64,
}

impl Grid {
    /// The first bump that counts at `time`, and how far through its cell `time` lies.
    #[inline(always)]
    pub fn locate(self, time: f64) -> (usize, f64) {
        let position = (time - self.origin) / self.spacing;
        let cell = position as usize;
        (cell, position - cell as f64)
    }

    /// The weighted sum of the bumps, and its derivative.
    pub fn evaluate(self, weights: &[f64], time: f64) -> (f64, f64) {
        let (first, fraction) = self.locate(time);
        let (mut value, mut slope) = (0.0, 0.0);
        for (bump, (height, weight)) in heights(fraction).iter().zip(&weights[first..]).enumerate()
        {
            value += weight * height;
            slope += weight * height * (centre(bump) - fraction);
        }
        (value, slope / self.spacing)
    }
}

/// The heights of the bumps at a fraction of a cell, from two exponentials.
#[inline(always)]
pub(crate) fn heights(fraction: f64) -> [f64; SUPPORT] {
    let ratio = fraction.exp();
    let mut factor = (fraction * (centre(0) - 0.5 * fraction)).exp();
    PROFILE.map(|profile| {
        let height = profile * factor;
        factor *= ratio;
        height
    })
}
