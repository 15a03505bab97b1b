//! One number for each of several boxes, so that every operation fills the vector registers.

use std::ops::{Add, AddAssign, Div, Mul, Neg, Sub};

/// Four AVX2 registers, which hides the latency of a running sum.
pub(crate) const LANES: usize = 16;

#[derive(Clone, Copy, Debug, Default)]
#[repr(align(64))]
pub(crate) struct Lanes(pub [f64; LANES]);

/// Lanes from an expression in the lane's index. Unlike a closure, it is always inlined.
macro_rules! lanes {
    (|$lane:ident| $value:expr) => {{
        let mut lanes = $crate::lanes::Lanes::ZERO;
        for $lane in 0..$crate::lanes::LANES {
            lanes.0[$lane] = $value;
        }
        lanes
    }};
}

/// Compiles the body, and all that is inlined into it, for each instruction set.
macro_rules! vectorised {
    ($body:expr) => {
        $crate::lanes::dispatch(
            #[inline(always)]
            || $body,
        )
    };
}

pub(crate) use {lanes, vectorised};

/// The bound makes the closure a plain `FnOnce`. Any other kind is called through a shim that is
/// not inlined, and so is compiled without the wider instructions.
#[inline(always)]
pub(crate) fn dispatch<T>(body: impl FnOnce() -> T) -> T {
    roa_math::vectorised(body)
}

impl Lanes {
    pub const ZERO: Self = Self([0.0; LANES]);

    #[inline(always)]
    pub fn splat(value: f64) -> Self {
        Self([value; LANES])
    }

    #[inline(always)]
    pub fn abs(self) -> Self {
        lanes!(|i| self.0[i].abs())
    }

    #[inline(always)]
    pub fn sqrt(self) -> Self {
        lanes!(|i| self.0[i].sqrt())
    }

    /// `self + a * b`, rounded once.
    #[inline(always)]
    pub fn plus(self, a: Self, b: Self) -> Self {
        lanes!(|i| a.0[i].mul_add(b.0[i], self.0[i]))
    }

    /// `self + weight * b`, rounded once.
    #[inline(always)]
    pub fn plus_scaled(self, weight: f64, b: Self) -> Self {
        self.plus(Self::splat(weight), b)
    }

    /// The larger number. A NaN in `other` is ignored, and one in `self` is kept.
    #[inline(always)]
    pub fn raised_to(self, other: Self) -> Self {
        lanes!(|i| if other.0[i] > self.0[i] { other.0[i] } else { self.0[i] })
    }

    /// The smaller number. A NaN in `other` is ignored, and one in `self` is kept.
    #[inline(always)]
    pub fn lowered_to(self, other: Self) -> Self {
        lanes!(|i| if other.0[i] < self.0[i] { other.0[i] } else { self.0[i] })
    }
}

macro_rules! operators {
    ($($op:ident $method:ident),*) => {$(
        impl $op for Lanes {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                lanes!(|i| self.0[i].$method(other.0[i]))
            }
        }

        impl $op<f64> for Lanes {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: f64) -> Self {
                self.$method(Self::splat(other))
            }
        }
    )*};
}

operators!(Add add, Sub sub, Mul mul, Div div);

impl AddAssign for Lanes {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Neg for Lanes {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        lanes!(|i| -self.0[i])
    }
}
