//! The conditions on V. Each gives a violation, which is positive where it fails.

use std::sync::Arc;

use roa_nn::Column;
use serde::{Deserialize, Serialize};

use super::Specification;
use crate::custom::Custom;
use crate::neural::{Point, TINY};

type OfPoint = dyn for<'t> Fn(&Point<'t>) -> Column<'t> + Send + Sync;
type OfColumn = dyn for<'t> Fn(Column<'t>) -> Column<'t> + Send + Sync;

/// How V is kept above its value at the equilibrium.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Minimisation {
    /// V >= C |d|².
    PositiveDefinite,
    /// V >= 0.
    Nonnegative,
    /// Left to the structure.
    Unchecked,
    /// The user's own, from [`Minimisation::custom`].
    #[serde(skip)]
    Custom(Custom<OfPoint>),
}

/// How V must fall along the flow.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Decrease {
    /// V' <= 0.
    Stable,
    /// V' <= -C |d|².
    Asymptotic,
    /// V' <= -k V.
    Exponential,
    /// V'/V <= -C, for a positive V. Unlike the others, it does not fade near the equilibrium.
    Relative,
    /// Not at all.
    Unchecked,
    /// The user's own, from [`Decrease::custom`].
    #[serde(skip)]
    Custom(Custom<OfPoint>),
}

/// What turns a violation into a residual.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Rectifier {
    /// max(0, t).
    Relu,
    /// log(1 + exp t).
    Softplus,
    /// The user's own, from [`Rectifier::custom`].
    #[serde(skip)]
    Custom(Custom<OfColumn>),
}

/// The share with which the decrease residual counts, as a function of ρ - V.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Awareness {
    /// It counts everywhere.
    None,
    /// It counts where V <= ρ.
    Step,
    /// It fades around V = ρ, so training can also move a bad point out of the set.
    Sigmoid,
    /// The user's own, from [`Awareness::custom`].
    #[serde(skip)]
    Custom(Custom<OfColumn>),
}

/// The residual where V > ρ, which rewards a larger set.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outside {
    /// Zero.
    None,
    /// One.
    Constant,
    /// 1 / |d|.
    InverseDistance,
    /// The user's own, from [`Outside::custom`].
    #[serde(skip)]
    Custom(Custom<OfPoint>),
}

macro_rules! custom {
    ($choice:ident, $argument:ty, $doc:literal) => {
        impl $choice {
            #[doc = $doc]
            pub fn custom(
                closure: impl for<'t> Fn($argument) -> Column<'t> + Send + Sync + 'static,
            ) -> Self {
                Self::Custom(Custom(Arc::new(closure)))
            }
        }
    };
}

custom!(Minimisation, &Point<'t>, "The condition `closure <= 0`.");
custom!(Decrease, &Point<'t>, "The condition `closure <= 0`.");
custom!(Outside, &Point<'t>, "The user's own residual.");
custom!(Rectifier, Column<'t>, "The user's own function of the violation.");
custom!(Awareness, Column<'t>, "The user's own share, from 0 to 1, as a function of ρ - V.");

impl Specification {
    /// The sum of the squared residuals. Time is in units of 1 / `pace`.
    pub(super) fn loss<'t>(&self, point: &Point<'t>, pace: f64) -> Column<'t> {
        let residuals = [self.minimisation_residual(point), self.aware_residual(point, pace)];
        residuals.into_iter().flatten().map(Column::square).sum()
    }

    fn minimisation_residual<'t>(&self, point: &Point<'t>) -> Option<Column<'t>> {
        Some(self.rectify(match &self.minimisation {
            Minimisation::PositiveDefinite => self.strength * point.distance - point.value,
            Minimisation::Nonnegative => -point.value,
            Minimisation::Unchecked => return None,
            Minimisation::Custom(violation) => (violation.0)(point),
        }))
    }

    fn decrease_residual<'t>(&self, point: &Point<'t>, pace: f64) -> Option<Column<'t>> {
        Some(self.rectify(match &self.decrease {
            Decrease::Stable => point.rate,
            Decrease::Asymptotic => point.rate + self.strength * point.distance,
            Decrease::Exponential => point.rate + self.decay_rate / pace * point.value,
            Decrease::Relative => point.rate / (point.value + TINY) + self.strength,
            Decrease::Unchecked => return None,
            Decrease::Custom(violation) => (violation.0)(point),
        }))
    }

    fn aware_residual<'t>(&self, point: &Point<'t>, pace: f64) -> Option<Column<'t>> {
        let decrease = self.decrease_residual(point, pace);
        let room = self.level - point.value;
        let share = match &self.awareness {
            Awareness::None => return decrease,
            Awareness::Step => room.step(),
            Awareness::Sigmoid => (self.sharpness / self.level * room).sigmoid(),
            Awareness::Custom(share) => (share.0)(room),
        };
        let outside = match &self.outside {
            Outside::None => None,
            Outside::Constant => Some(1.0.into()),
            // A grid may hold the equilibrium itself.
            Outside::InverseDistance => Some(1.0 / point.distance.sqrt().max(1e-2)),
            Outside::Custom(penalty) => Some((penalty.0)(point)),
        };
        let inside = decrease.map(|residual| share * residual);
        let outside = outside.map(|penalty| self.outside_weight * penalty * (1.0 - share));
        Some(inside.into_iter().chain(outside).sum())
    }

    fn rectify<'t>(&self, violation: Column<'t>) -> Column<'t> {
        match &self.rectifier {
            Rectifier::Relu => violation.relu(),
            Rectifier::Softplus => violation.softplus(),
            Rectifier::Custom(rectifier) => (rectifier.0)(violation),
        }
    }
}
