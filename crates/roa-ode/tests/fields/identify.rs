use roa_ode::{Expansion, Frame, Identified, IdentifyError, Run, identify};
use roa_sim::{Domain, Experiment, Field, Oracle, Simulator, field};

const NOISE: f64 = 0.02;

fn second_order(force: impl Fn(f64, f64) -> f64 + Sync) -> impl Field {
    field(2, move |x, rate| rate.copy_from_slice(&[x[1], force(x[0], x[1])]))
}

fn runs(truth: &dyn Field, seed: u64) -> Vec<Run> {
    let rig = Simulator::new(truth, Domain::from_ranges(&[[-4.0, 4.0]; 2]).unwrap(), &[NOISE])
        .with_jitter(0.5);
    let starts = Domain::from_ranges(&[[-1.6, 1.6]; 2]).unwrap().quasi_random(8, seed);
    let run = |(start, index): (&[f64], u64)| {
        rig.run(&Experiment {
            start: start.to_vec(),
            dt: 0.1,
            horizon: 12.0,
            seed: 100 * seed + index,
        })
    };
    starts
        .chunks(2)
        .zip(0..)
        .map(|request| Run::interpolated(run(request).unwrap()).unwrap())
        .collect()
}

fn fit(runs: &[Run]) -> Identified {
    identify(&Frame::new(&[0.0; 2], &[2.0; 2]), runs, &[0.1; 2], None, &()).unwrap()
}

fn probes() -> Vec<f64> {
    Domain::from_ranges(&[[-1.0, 1.0]; 2]).unwrap().quasi_random(200, 0)
}

fn errors(found: &Identified, truth: &dyn Field) -> Vec<f64> {
    found
        .field
        .function()
        .values(&probes())
        .into_iter()
        .zip(truth.rates(&probes()))
        .map(|(a, b)| a - b)
        .collect()
}

fn rms(values: &[f64]) -> f64 {
    (values.iter().map(|value| value * value).sum::<f64>() / values.len() as f64).sqrt()
}

#[test]
fn evidence_picks_the_family_that_made_the_data() {
    type Force = fn(f64, f64) -> f64;
    let cases: [(Force, &str); 3] = [
        (|x, y| -x - 0.5 * x.powi(3) - 0.5 * y, "x^3"),
        (|x, y| -0.5 * y - 0.3 * x - 0.6 * (4.0 * x).sin(), "sin("),
        (|x, y| -0.5 * x - 0.1 * y - 2.0 * (1.5 * x + 0.1 * y).clamp(-1.0, 1.0), "clip("),
    ];
    for (force, term) in cases {
        let truth = second_order(force);
        let found = fit(&runs(&truth, 1));
        let equations = found.field.equations(&["x", "y"]).unwrap();
        assert!(equations[1].contains(term), "{equations:?}");
        assert!(rms(&errors(&found, &truth)) < 0.01, "{equations:?}");
        assert!(found.noise.iter().all(|noise| (noise / NOISE - 1.0).abs() < 0.1));
    }
}

#[test]
fn the_posterior_covers_the_error_of_a_field_outside_every_family() {
    let truth = second_order(|x, y| -x - 0.5 * y + 0.4 * x * (-(x * x + y * y)).exp());
    for seed in 0..3 {
        let found = fit(&runs(&truth, seed));
        let (errors, spreads) = (errors(&found, &truth), found.doubt.spreads(&probes(), 1.0));
        // The posterior leaves out the error at the equilibrium, which is a little of its own.
        let scores: Vec<f64> = errors
            .iter()
            .enumerate()
            .map(|(at, error)| error / (spreads[2 * at + at % 2] + 4e-6).sqrt())
            .collect();
        assert!(
            rms(&errors) < 0.02 && (0.2..1.6).contains(&rms(&scores)),
            "{} {}",
            rms(&errors),
            rms(&scores)
        );
    }
}

#[test]
fn outliers_do_not_bias_the_fit() {
    let truth = second_order(|x, y| -x - 0.5 * x.powi(3) - 0.5 * y);
    let mut runs = runs(&truth, 2);
    for run in &mut runs {
        let mut states = run.samples.states().to_vec();
        states.iter_mut().skip(7).step_by(51).for_each(|value| *value += 1.0);
        run.samples = roa_sim::Trajectory::new(run.samples.times().to_vec(), states).unwrap();
    }
    let found = fit(&runs);
    assert!(rms(&errors(&found, &truth)) < 0.01 && (found.noise[0] / NOISE - 1.0).abs() < 0.1);
}

#[test]
fn a_field_is_stored_without_loss_and_bad_shapes_are_refused() {
    let runs = runs(&second_order(|x, y| -x.sin() - y), 3);
    let field = fit(&runs).field;
    let text = serde_json::to_string(&field).unwrap();
    assert_eq!(serde_json::from_str::<Expansion>(&text).unwrap(), field);
    assert!(
        serde_json::from_str::<Expansion>(&text.replace("\"state\":1", "\"state\":2")).is_err()
    );
    assert_eq!(
        identify(&Frame::new(&[0.0], &[1.0]), &runs, &[0.1], None, &()).err(),
        Some(IdentifyError::Run(0))
    );
    let frame = Frame::new(&[0.0; 2], &[1.0; 2]);
    assert_eq!(identify(&frame, &runs, &[0.1], None, &()).err(), Some(IdentifyError::Noise(1)));
    let known = Frame { known_rates: vec![Some(1), Some(0)], ..frame };
    assert_eq!(identify(&known, &runs, &[0.1; 2], None, &()).err(), Some(IdentifyError::Frame));
    assert_eq!(
        identify(&Frame::new(&[0.0; 2], &[1.0; 2]), &[], &[0.1; 2], None, &()).err(),
        Some(IdentifyError::NoMotion)
    );
}
