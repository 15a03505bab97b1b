//! How V is made from a network's outputs. Training and the proof both use this one definition.

use std::sync::Arc;

use roa_expr::Term;
use serde::{Deserialize, Serialize};

use super::TINY;
use crate::custom::Custom;

type Formula = dyn for<'g> Fn(&Parts<'_, 'g>) -> Term<'g> + Send + Sync;

/// The form of V, from a network φ and the offset d from the equilibrium x*.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Structure {
    /// φ, with one output.
    Unstructured,
    /// |φ|² + δ log(1 + |d|²).
    Nonnegative,
    /// (1 + |φ|²) log(1 + |d|²).
    PositiveSemidefinite,
    /// |φ(x) - φ(x*)|² + δ |d|².
    Additive,
    /// (1 + |φ|²) |d|².
    Multiplicative,
    /// |d|² exp(φ(x) - φ(x*)), with one output.
    Exponential,
    /// The user's own, from [`Structure::custom`]. It cannot be saved.
    #[serde(skip)]
    Custom(Custom<Formula>),
}

/// What a [`Structure`] is made from.
#[derive(Debug, Clone, Copy)]
pub struct Parts<'a, 'g> {
    /// φ(x).
    pub outputs: &'a [Term<'g>],
    /// φ(x*).
    pub anchor: &'a [Term<'g>],
    /// d, as the features of the embedding.
    pub offset: &'a [Term<'g>],
    /// |d|².
    pub distance: Term<'g>,
}

impl Structure {
    /// The user's own structure.
    pub fn custom(
        value: impl for<'g> Fn(&Parts<'_, 'g>) -> Term<'g> + Send + Sync + 'static,
    ) -> Self {
        Self::Custom(Custom(Arc::new(value)))
    }

    /// Whether φ has exactly one output.
    pub(crate) fn is_scalar(&self) -> bool {
        matches!(self, Self::Unstructured | Self::Exponential)
    }

    pub(super) fn value<'g>(&self, parts: &Parts<'_, 'g>, delta: f64) -> Term<'g> {
        let Parts { outputs, anchor, distance, .. } = *parts;
        let norm = || sum_of_squares(outputs.iter().copied());
        let changes = || outputs.iter().zip(anchor).map(|(&output, &anchor)| output - anchor);
        match self {
            Self::Unstructured => outputs[0],
            Self::Nonnegative => norm() + delta * (1.0 + distance).log(),
            Self::PositiveSemidefinite => (1.0 + norm()) * (1.0 + distance).log(),
            Self::Additive => sum_of_squares(changes()) + delta * distance,
            Self::Multiplicative => (1.0 + norm()) * distance,
            Self::Exponential => distance * exponent(parts).exp(),
            Self::Custom(formula) => (formula.0)(parts),
        }
    }

    /// What [`Self::log_value`] takes in place of |d|². It is found once, and not in every step of training.
    pub(super) fn prepared_distance<'g>(&self, distance: Term<'g>) -> Term<'g> {
        if *self == Self::Exponential { (distance + TINY).log() } else { distance }
    }

    /// log V, kept finite at the equilibrium, and without an exponential that could overflow.
    pub(super) fn log_value<'g>(&self, parts: &Parts<'_, 'g>, delta: f64) -> Term<'g> {
        match self {
            Self::Exponential => parts.distance + exponent(parts),
            _ => (self.value(parts, delta) + TINY).log(),
        }
    }
}

fn exponent<'g>(parts: &Parts<'_, 'g>) -> Term<'g> {
    parts.outputs[0] - parts.anchor[0]
}

fn sum_of_squares<'g>(terms: impl Iterator<Item = Term<'g>>) -> Term<'g> {
    terms.map(Term::square).reduce(|sum, term| sum + term).expect("a network has an output")
}
