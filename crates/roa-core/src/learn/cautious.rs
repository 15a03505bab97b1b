//! The Cautious strategy.

use super::{Context, Start, Strategy};
use crate::{Dynamics, Findings, Model, Stage, Stop};

#[derive(Default)]
pub(super) struct Cautious;

impl Strategy for Cautious {
    fn choose_starts(&mut self, context: &Context, _room: usize) -> Result<Vec<Start>, Stop> {
        let ball =
            roa_sim::Ellipsoid::ball(context.data.rest(), &context.space.domain().scales(), 0.1);
        let mut rng = context.rng("starts");
        Ok((0..6).map(|_| Start { state: ball.at_fraction(1.0, &mut rng), risk: None }).collect())
    }

    fn update(&mut self, _context: &Context) -> Option<Stage> {
        None
    }

    fn conclude(&mut self, context: &Context, _findings: &mut Findings) -> Model {
        Model::new(context.space, context.data.rest(), Dynamics::Unknown, None)
    }
}
