//! The paper's Figures 1 to 5, from the first seed.

use crate::measure::Truth;
use anyhow::Result;
use rand::SeedableRng;
use rand::rngs::StdRng;
use roa_core::{Outcome, RunSummary, Stage};
use roa_io::Problem;
use roa_lyap::paper::LevelSet;
use roa_report::plot::{
    BLACK, BLUE, GREEN, Grid, Marker, ORANGE, Outline, PURPLE, Plot, RED, Scale, Style, Window,
    panels,
};
use roa_sim::{Domain, Ellipsoid, Field};

const CELLS: usize = 120;
/// Arrows along each axis of Figure 5.
const ARROWS: usize = 15;

/// The five figures, from the outcomes of Table I's three rows.
pub fn draw(problem: &Problem, truth: &Truth, rows: &[(&str, Outcome); 3]) -> Result<[String; 5]> {
    let domain = problem.space().domain();
    let window = [0, 1].map(|state| problem.space().states()[state].range);
    let canvas =
        Canvas { window, boundary: Outline::trace(window, CELLS, |states| truth.contains(states)) };
    let [(_, ball), _, (_, full)] = rows;
    Ok([
        canvas.pretraining(domain)?,
        canvas.growth(full),
        canvas.sampled_runs(full),
        canvas.ball_runs(ball),
        canvas.fields(&truth.field, rows),
    ])
}

struct Canvas {
    window: Window,
    boundary: Outline,
}

impl Canvas {
    fn plot(&self, title: &str) -> Plot {
        let [x, y] = self.window;
        let mut plot = Plot::with_size(Scale::new("x", x), Scale::new("y", y), [260.0, 300.0]);
        plot.title(title);
        plot
    }

    fn add_boundary(&self, plot: &mut Plot) {
        plot.contour(&self.boundary, Style::new(BLACK).width(1.5).label("true boundary"));
    }

    fn grid(&self, values: impl FnOnce(&[f64]) -> Vec<f64>) -> Grid {
        Grid::sample(self.window, CELLS, values)
    }

    fn pretraining(&self, domain: &Domain) -> Result<String> {
        let safe = Ellipsoid::ball(&[0.0; 2], &domain.scales(), 0.1);
        let random = LevelSet::untrained(domain, &safe, &mut StdRng::seed_from_u64(0))?;
        let pretrained = LevelSet::pretrained(domain, &safe, &mut StdRng::seed_from_u64(0))?;
        let quadratic = |states: &[f64]| {
            states.chunks(2).map(|x| safe.value(domain, x) / safe.level()).collect()
        };
        let relative = |set: &LevelSet| {
            self.grid(|states| set.values(states).iter().map(|value| value / set.level()).collect())
        };
        let grids = [
            ("Random network", relative(&random)),
            ("Quadratic function", self.grid(quadratic)),
            ("Pretrained network", relative(&pretrained)),
        ];
        Ok(panels(&grids.map(|(title, grid)| self.plot(title).heat(&grid, "V/c").clone()), 3))
    }

    /// The region after a stage, and the starts that were then drawn from the gap around it.
    fn growth(&self, outcome: &Outcome) -> String {
        let panel = |(index, stage): (usize, &Stage)| {
            let mut plot = self.plot(&format!("After {}", stage.label));
            if let Some((lyapunov, level)) = &stage.region {
                let region = self.grid(|states| lyapunov.function().values(states)).below(*level);
                plot.region(&region, Style::new(GREEN).label("estimated region"));
            }
            self.add_boundary(&mut plot);
            let starts = runs_of(outcome, index + 1).filter_map(|run| path(run).next());
            plot.points(
                starts,
                Style::new(PURPLE).marker(Marker::Dot, 3.0).label("next starts, from the gap"),
            );
            plot
        };
        panels(&chosen(outcome, &[0, 1, 2, 4, 8, usize::MAX]).map(panel).collect::<Vec<_>>(), 3)
    }

    /// The runs of a stage, over the V that they gave.
    fn sampled_runs(&self, outcome: &Outcome) -> String {
        let panel = |(index, stage): (usize, &Stage)| {
            let mut plot = self.plot(&format!("Runs of {}", stage.label));
            if let Some((lyapunov, level)) = &stage.region {
                let logs = |states: &[f64]| {
                    let values = lyapunov.function().values(states);
                    values.iter().map(|value| (value / level).log10().clamp(-1.5, 1.0)).collect()
                };
                plot.heat(&self.grid(logs), "log10 V/c");
            }
            self.add_runs(&mut plot, runs_of(outcome, index));
            plot
        };
        panels(&chosen(outcome, &[0, 1, 3, 9]).map(panel).collect::<Vec<_>>(), 2)
    }

    fn ball_runs(&self, outcome: &Outcome) -> String {
        let mut plot = self.plot("Runs from the unit ball");
        self.add_runs(&mut plot, outcome.findings.runs.iter().take(40));
        let circle = (0..=90)
            .map(|step| f64::from(4 * step).to_radians())
            .map(|angle| [angle.cos(), angle.sin()]);
        plot.line(circle, Style::new(ORANGE).width(2.0).label("unit ball"));
        plot.svg()
    }

    fn add_runs<'a>(&self, plot: &mut Plot, runs: impl Iterator<Item = &'a RunSummary>) {
        for run in runs {
            let (colour, label) =
                if run.verdict.is_lost() { (RED, "lost run") } else { (BLUE, "other run") };
            plot.line(path(run), Style::new(colour).width(1.0).label(label));
            plot.points(path(run).take(1), Style::new(colour).marker(Marker::Diamond, 4.0));
        }
        self.add_boundary(plot);
    }

    fn fields(&self, truth: &dyn Field, rows: &[(&str, Outcome); 3]) -> String {
        let along = |axis: usize, step: usize| {
            let [low, high] = self.window[axis];
            low + (high - low) * (step as f64 + 0.5) / ARROWS as f64
        };
        let points: Vec<[f64; 2]> =
            (0..ARROWS * ARROWS).map(|i| [along(0, i % ARROWS), along(1, i / ARROWS)]).collect();
        let panel = |(name, outcome): &(&str, Outcome)| {
            let mut plot = self.plot(name);
            for (field, colour, label) in
                [(truth, RED, "true field"), (outcome.model.field(), BLUE, "learned field")]
            {
                let rates = field.rates(points.as_flattened());
                let arrows = points.iter().copied().zip(rates.as_chunks().0.iter().copied());
                plot.arrows(arrows, Style::new(colour).width(1.0).label(label));
            }
            self.add_boundary(&mut plot);
            plot
        };
        panels(&rows.each_ref().map(panel), 3)
    }
}

/// The stages with these indices, where one past the end means the last.
fn chosen<'a>(outcome: &'a Outcome, indices: &[usize]) -> impl Iterator<Item = (usize, &'a Stage)> {
    let stages = &outcome.findings.stages;
    stages
        .iter()
        .enumerate()
        .filter(|(at, _)| indices.iter().any(|&index| index.min(stages.len() - 1) == *at))
}

fn runs_of(outcome: &Outcome, stage: usize) -> impl Iterator<Item = &RunSummary> {
    outcome.findings.runs.iter().filter(move |run| run.stage == stage)
}

fn path(run: &RunSummary) -> impl Iterator<Item = [f64; 2]> {
    run.trajectory.iter().flat_map(|trajectory| trajectory.states().as_chunks().0).copied()
}
