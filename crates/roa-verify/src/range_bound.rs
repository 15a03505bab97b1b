//! The extremes over a cube of a sum of symbols.

use crate::form::pair;
use crate::lanes::Lanes;

/// How far the symbols can move a form from its centre.
pub(crate) struct RangeBound {
    pub up: Lanes,
    pub down: Lanes,
    /// By the symbols of first degree alone.
    pub linear: Lanes,
}

impl RangeBound {
    /// For the slopes `first + factor * second`.
    #[inline(always)]
    pub fn of(axes: usize, first: &[Lanes], factor: Lanes, second: &[Lanes]) -> Self {
        let [mut up, mut down, mut linear, mut mixed] = [Lanes::ZERO; 4];
        for i in 0..axes {
            let square = pair(axes, i, i);
            for symbol in pair(axes, i, 0)..square {
                mixed += first[symbol].plus(factor, second[symbol]).abs();
            }
            // aε + b(2ε² - 1) is largest at an end, or else at a vertex below |a|/2 - b.
            let a = first[i].plus(factor, second[i]).abs();
            let b = first[square].plus(factor, second[square]);
            up += (a + b).raised_to(a * 0.5 - b);
            down += (a - b).raised_to(a * 0.5 + b);
            linear += a;
        }
        Self { up: up + mixed, down: down + mixed, linear }
    }
}
