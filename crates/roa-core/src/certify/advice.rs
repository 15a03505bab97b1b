//! What in a system explains a poor or surprising region.

use crate::{Limit, Model, State};
use roa_expr::{Op, Unary};

/// `limit`, or a more telling one where it only blames V or the proof.
pub(super) fn sharpened(limit: Limit, model: &Model) -> Limit {
    match limit {
        Limit::Shape | Limit::Proof if is_cornered(model) => Limit::Face,
        Limit::Shape | Limit::Proof if has_fast_lag(model) => Limit::FastLag,
        limit => limit,
    }
}

/// Whether some mode dies out, without swinging, far faster than the slowest one moves.
fn has_fast_lag(model: &Model) -> bool {
    /// A 10 ms lag on a cart-pole is about this, and already costs most of its region.
    const RATIO: f64 = 50.0;
    let modes = model.linearisation().map_or(Vec::new(), |linear| linear.eigenvalues);
    let slowest = modes.iter().map(|&(re, im)| re.hypot(im)).fold(f64::INFINITY, f64::min);
    modes.iter().any(|&(re, im)| -re > im.abs().max(RATIO * slowest))
}

/// A note on each state in degrees that a sine, cosine or tangent takes as it is.
pub(super) fn degrees_as_radians(model: &Model) -> impl Iterator<Item = String> {
    let ops = model.rate_function().map_or(&[][..], |rates| rates.ops());
    let is_angle = move |index: usize| {
        ops.iter().any(|op| {
            matches!(*op, Op::Unary(Unary::Sin | Unary::Cos | Unary::Tan, at) if ops[at] == Op::Input(index))
        })
    };
    let states = model.space().states().iter().enumerate();
    let mistaken = states.filter(move |(index, state)| {
        let unit = state.unit.as_deref().unwrap_or_default().to_lowercase();
        ["deg", "degree", "degrees", "°"].contains(&unit.as_str()) && is_angle(*index)
    });
    mistaken.map(|(_, State { name, .. })| {
        format!("`{name}` is in degrees, but sin, cos and tan take radians. If you meant degrees, write {name}*pi/180 in them.")
    })
}

/// Whether the region reaches a face, and is no wider on that axis than a few times the way to it.
fn is_cornered(model: &Model) -> bool {
    let sides = model.domain().axes().iter().zip(model.extent().bounds).zip(model.equilibrium());
    sides.into_iter().any(|((axis, [low, high]), at)| {
        let (width, room) = (high - low, (at - axis.low).min(axis.high - at));
        let touches = (low - axis.low).min(axis.high - high) < 0.05 * width;
        !axis.periodic && touches && width < 4.0 * room && room < 0.05 * axis.width()
    })
}
