//! The paper's Table I and Figures 1 to 5, and the regression check on that table.

mod demo;
mod figures;
mod table;

use crate::measure::Truth;
use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use roa_core::{LearnSettings, Learner, Method, Outcome, PaperVariant};
use roa_io::{Problem, catalogue};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use table::{Row, Table};

const SEEDS: u64 = 5;

/// Each row's name, its method, and the MSE that the paper gives for it.
const ROWS: [(&str, Method, Option<f64>); 5] = [
    ("ball sampling", Method::Paper(PaperVariant::Ball(1.0)), Some(32.17)),
    ("ROA sampling", Method::Paper(PaperVariant::RoaSampling), Some(18.07)),
    ("ROA sampling, regulariser", Method::Paper(PaperVariant::Regularised), Some(11.32)),
    ("control: radius 3", Method::Paper(PaperVariant::Ball(3.0)), None),
    ("default method", Method::Cautious, None),
];
const DEMO: &str = "NeuralLyapunov.jl demo";

#[derive(clap::Args)]
pub struct Reproduce {
    /// Fail if a median is worse than in xtask/reproduce.json by more than its tolerance.
    #[arg(long)]
    check: bool,
    /// Write the measured rows to xtask/reproduce.json.
    #[arg(long, conflicts_with = "check")]
    update: bool,
    /// Run only the rows whose names hold one of these texts.
    #[arg(long, value_name = "TEXT")]
    only: Vec<String>,
    /// Where the figures go.
    #[arg(long, value_name = "DIR", default_value = "target/reproduce")]
    out: PathBuf,
}

impl Reproduce {
    pub fn run(&self) -> Result<()> {
        let problem = catalogue::problem("van-der-pol")?;
        let truth = Truth::new(&problem)?;
        let (mut table, mut examples) = (Table::default(), Vec::new());
        println!("{}", table::HEADER);
        for (name, method, paper) in ROWS.into_iter().filter(|row| self.wants(row.0)) {
            let trials =
                (0..SEEDS).into_par_iter().map(|seed| trial(&problem, &truth, method, seed));
            let (rows, mut outcomes): (Vec<Row>, Vec<Outcome>) = trials.collect::<Result<_>>()?;
            println!("{}", table.add(name, &rows, paper.map(|mse| format!("MSE {mse}"))));
            examples.extend(paper.map(|_| (name, outcomes.swap_remove(0))));
        }
        if self.wants(DEMO) {
            let (rows, svg) = demo::trials(SEEDS)?;
            self.save("demo.svg", &svg)?;
            println!("{}", table.add(DEMO, &rows, Some("coverage 80%".to_owned())));
        }
        ensure!(!table.is_empty(), "no row's name holds any of {:?}", self.only);

        if let Ok(examples) = <[_; 3]>::try_from(examples) {
            for (number, svg) in figures::draw(&problem, &truth, &examples)?.iter().enumerate() {
                self.save(&format!("figure-{}.svg", number + 1), svg)?;
            }
            println!("\nFigures 1 to 5 are in {}.", self.out.display());
        }
        self.compare(table)
    }

    fn save(&self, name: &str, svg: &str) -> Result<()> {
        let path = self.out.join(name);
        let written = std::fs::create_dir_all(&self.out).and_then(|()| std::fs::write(&path, svg));
        written.with_context(|| format!("cannot write {}", path.display()))
    }

    fn wants(&self, name: &str) -> bool {
        self.only.is_empty() || self.only.iter().any(|text| name.contains(text))
    }

    fn compare(&self, measured: Table) -> Result<()> {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("reproduce.json");
        let text = std::fs::read_to_string(&path).with_context(|| path.display().to_string())?;
        let mut committed: Table = serde_json::from_str(&text)?;
        if self.check {
            measured.check_against(&committed)?;
            println!("No median is worse than the committed one by more than its tolerance.");
        } else if self.update {
            committed.take_rows_of(measured);
            std::fs::write(path, serde_json::to_string_pretty(&committed)? + "\n")?;
        }
        Ok(())
    }
}

/// One run of Algorithm 2, and its measures.
fn trial(problem: &Problem, truth: &Truth, method: Method, seed: u64) -> Result<(Row, Outcome)> {
    let settings = LearnSettings { method, seed, ..problem.learn_settings() };
    let oracle = Watched { oracle: problem.simulator()?, starts: Mutex::default() };
    let outcome = Learner::new(problem.space(), settings)?.run(&oracle, &())?;
    let measures = truth.measure(&outcome.model);
    let row = Row {
        trajectories: Some(outcome.findings.runs.len() as f64),
        mse: Some(measures.mse),
        coverage: measures.coverage,
        false_share: measures.false_share,
        lost: Some(truth.lost(&oracle.starts.into_inner()?)),
    };
    Ok((row, outcome))
}

/// An oracle that notes the exact starts, which the noisy samples hide.
struct Watched<O> {
    oracle: O,
    starts: Mutex<Vec<f64>>,
}

impl<O: roa_sim::Oracle> roa_sim::Oracle for Watched<O> {
    type Error = O::Error;

    fn run(&self, experiment: &roa_sim::Experiment) -> Result<roa_sim::Trajectory, O::Error> {
        self.starts.lock().expect("nothing panics under this lock").extend(&experiment.start);
        self.oracle.run(experiment)
    }
}
