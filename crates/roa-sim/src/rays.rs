//! Straight lines from a centre to the ends of the ranges, along which a set's edge is sought.

use crate::Domain;

/// Rays from one state. A place on a ray is its share of the way to where the ray leaves the ranges.
#[derive(Debug, Clone)]
pub struct Rays<'a> {
    domain: &'a Domain,
    centre: &'a [f64],
    /// The batch of offsets at which they leave.
    ends: Vec<f64>,
}

impl<'a> Rays<'a> {
    /// A ray through each of a batch of states. One through the centre, or straight out of a face, stays there.
    pub fn through(domain: &'a Domain, centre: &'a [f64], states: &[f64]) -> Self {
        let mut ends: Vec<f64> =
            states.iter().zip(centre.iter().cycle()).map(|(value, at)| value - at).collect();
        for offset in ends.chunks_exact_mut(centre.len()) {
            let room = |i: usize| {
                let axis = domain.axes()[i];
                ((if offset[i] > 0.0 { axis.high } else { axis.low } - centre[i]) / offset[i]).abs()
            };
            let moving = (0..offset.len()).filter(|&i| offset[i] != 0.0);
            let stretch = moving.map(room).reduce(f64::min).filter(|stretch| stretch.is_finite());
            offset.iter_mut().for_each(|part| *part = stretch.map_or(0.0, |by| by * *part));
        }
        Self { domain, centre, ends }
    }

    /// The number of rays.
    pub fn count(&self) -> usize {
        self.ends.len() / self.centre.len()
    }

    /// The batch of states at a share of the way along each ray.
    pub fn at(&self, shares: &[f64]) -> Vec<f64> {
        let rays = self.ends.chunks_exact(self.centre.len()).zip(shares);
        let state = |(end, share): (&'_ [f64], &f64)| {
            let parts = self.domain.axes().iter().zip(self.centre).zip(end);
            let part = |((axis, at), end): ((&crate::Axis, &f64), &f64)| {
                (at + share * end).clamp(axis.low, axis.high)
            };
            parts.map(part).collect::<Vec<_>>()
        };
        rays.flat_map(state).collect()
    }

    /// How far each ray stays in the set that `contains` tests, from positive shares that are in it.
    ///
    /// The logarithm of the share is halved, so that a set of any size is found.
    pub fn reach(
        &self,
        mut inner: Vec<f64>,
        halvings: usize,
        contains: impl Fn(&[f64]) -> Vec<bool>,
    ) -> Vec<f64> {
        let mut outer = vec![1.0; inner.len()];
        let mut trials = outer.clone();
        for _ in 0..=halvings {
            for (ray, inside) in contains(&self.at(&trials)).into_iter().enumerate() {
                *(if inside { &mut inner[ray] } else { &mut outer[ray] }) = trials[ray];
                trials[ray] = (inner[ray] * outer[ray]).sqrt().clamp(inner[ray], outer[ray]);
            }
        }
        inner
    }

    /// [`Self::reach`] from the centre to a few millionths, for a test that costs little.
    pub fn edge(&self, contains: impl Fn(&[f64]) -> Vec<bool>) -> Vec<f64> {
        self.reach(vec![1e-100; self.count()], 26, contains)
    }
}
