//! `cargo xtask pendulum`: both methods on a measured free swing, cut into six pieces.
//!
//! The data are those of Kaheman, Fasel, Bramburger, Strom, Kutz and Brunton (arXiv 2205.06231).

use anyhow::{Result, ensure};
use roa_core::{LearnSettings, Learner, Method, Model, Observation};
use roa_io::Problem;
use roa_io::logs::read_logs;
use roa_sim::Trajectory;
use std::f64::consts::{PI, TAU};
use std::path::PathBuf;
use std::time::Instant;

/// The arguments of `pendulum`.
#[derive(clap::Args)]
pub struct Pendulum {
    /// The folder with problem.toml and piece-1.csv to piece-6.csv.
    folder: PathBuf,
}

impl Pendulum {
    /// Learns from pieces 1, 2, 4 and 6, predicts 3 and 5, and fails if a figure misses its bound.
    pub fn run(&self) -> Result<()> {
        let problem = Problem::load(self.folder.join("problem.toml"))?;
        let paths: Vec<PathBuf> =
            (1..=6).map(|piece| self.folder.join(format!("piece-{piece}.csv"))).collect();
        let pieces = read_logs(&paths, problem.layout())?.runs;
        ensure!(pieces.len() == 6, "there are {} runs, not 6", pieces.len());
        let widest = first_swing_area(&pieces[0].trajectory);

        println!(
            "| Method | Equilibrium | Piece 3 | Piece 5 | Share of the widest swing | Time |\n|---|---|---|---|---|---|"
        );
        for (name, method, most_error, least_share) in
            [("default", Method::Cautious, 0.015, 0.8), ("paper", Method::PAPER, 0.1, 0.0)]
        {
            let clock = Instant::now();
            let mut learner = Learner::new(
                problem.space(),
                LearnSettings { method, ..LearnSettings::default() },
            )?;
            for piece in [0, 1, 3, 5].map(|piece| &pieces[piece]) {
                learner.tell(Observation::log(piece.name.clone(), piece.trajectory.clone()))?;
            }
            let model = learner.conclude(&()).model;
            let seconds = clock.elapsed().as_secs_f64();
            let (third, fifth) = (
                angle_error(&model, &pieces[2].trajectory)?,
                angle_error(&model, &pieces[4].trajectory)?,
            );
            let (rest, share) = (model.equilibrium()[0], model.extent().volume / widest);
            println!(
                "| {name} | {rest:.4} | {third:.4} | {fifth:.4} | {:.1}% | {seconds:.1} s |",
                100.0 * share
            );
            ensure!((rest - PI).abs() <= 0.02, "the equilibrium is not within 0.02 rad of pi");
            ensure!(
                third.max(fifth) <= most_error,
                "a prediction is off by more than {most_error} rad"
            );
            ensure!(
                share >= least_share && model.target_level().is_some(),
                "the region is too small, or has no inner set"
            );
        }
        Ok(())
    }
}

/// The root mean square error of the angle that `model` predicts from a run's first row.
fn angle_error(model: &Model, run: &Trajectory) -> Result<f64> {
    let predicted = model
        .predict(run.start(), run.duration() / (run.count() - 1) as f64, run.duration())?
        .trajectory;
    ensure!(predicted.count() == run.count(), "the prediction blew up");
    let squares =
        predicted.component(0).into_iter().zip(run.component(0)).map(|(a, b)| (a - b).powi(2));
    Ok((squares.sum::<f64>() / run.count() as f64).sqrt())
}

/// The area that a run's first full turn about the hanging position encloses.
fn first_swing_area(run: &Trajectory) -> f64 {
    let (mut area, mut turned) = (0.0, 0.0_f64);
    for sample in (1..run.count()).map(|at| [run.state(at - 1), run.state(at)]) {
        let [[a, b], [c, d]] = sample.map(|state| [state[0] - PI, state[1]]);
        area += 0.5 * (a * d - b * c);
        turned += (a * d - b * c).atan2(a * c + b * d);
        if turned.abs() >= TAU {
            break;
        }
    }
    area.abs()
}
