//! Holds every enclosure against 256-bit values, with no slack.

use std::collections::HashMap;
use std::f64::consts::PI;

use astro_float::{BigFloat, Consts, RoundingMode};
use rand::prelude::*;
use roa_expr::{Binary, Function, Graph, Op, Series, Unary};

use crate::curve::Curve;
use crate::form::{Forms, Shape};
use crate::interval::Interval;
use crate::lanes::{LANES, Lanes, lanes};
use crate::matrix::{largest_eigenvalue, norm};
use crate::polynomial::Polynomial;
use crate::program::Program;
use crate::{Bound, Lyapunov, Precision, rounding_margin};

const BITS: usize = 256;
const NEAREST: RoundingMode = RoundingMode::ToEven;

fn big(x: f64) -> BigFloat {
    BigFloat::from_f64(x, BITS)
}

/// `sum + a * b`.
fn plus(sum: &BigFloat, a: f64, b: &BigFloat) -> BigFloat {
    sum.add(&big(a).mul(b, BITS, NEAREST), BITS, NEAREST)
}

fn length(a: &BigFloat, b: &BigFloat) -> BigFloat {
    plus(&a.mul(a, BITS, NEAREST), 1.0, &b.mul(b, BITS, NEAREST)).sqrt(BITS, NEAREST)
}

/// The outputs at `point`, with every inexact constant as far off as it may be.
fn exact(function: &Function, point: &[BigFloat], consts: &mut Consts) -> Vec<BigFloat> {
    let turn = consts.pi(BITS, NEAREST).mul(&big(2.0), BITS, NEAREST);
    function.evaluate_with(|op: Op<BigFloat>| match op {
        Op::Input(index) => point[index].clone(),
        Op::Constant { value, exact } => big(if exact { value } else { value.next_up() }),
        Op::Unary(op, a) => match op {
            Unary::Neg => a.neg(),
            Unary::Square => a.mul(&a, BITS, NEAREST),
            Unary::Sqrt => a.sqrt(BITS, NEAREST),
            Unary::Abs => a.abs(),
            Unary::Exp => a.exp(BITS, NEAREST, consts),
            Unary::Log => a.ln(BITS, NEAREST, consts),
            Unary::Sin => a.sin(BITS, NEAREST, consts),
            Unary::Cos => a.cos(BITS, NEAREST, consts),
            Unary::Tan => a.tan(BITS, NEAREST, consts),
            Unary::Asin => a.asin(BITS, NEAREST, consts),
            Unary::Acos => a.acos(BITS, NEAREST, consts),
            Unary::Atan => a.atan(BITS, NEAREST, consts),
            Unary::Sinh => a.sinh(BITS, NEAREST, consts),
            Unary::Cosh => a.cosh(BITS, NEAREST, consts),
            Unary::Tanh => a.tanh(BITS, NEAREST, consts),
            Unary::SinTurns => a.mul(&turn, BITS, NEAREST).sin(BITS, NEAREST, consts),
            Unary::CosTurns => a.mul(&turn, BITS, NEAREST).cos(BITS, NEAREST, consts),
            Unary::Asinh => a.asinh(BITS, NEAREST, consts),
            Unary::Acosh => a.acosh(BITS, NEAREST, consts),
            Unary::Atanh => a.atanh(BITS, NEAREST, consts),
            Unary::Cbrt => a.cbrt(BITS, NEAREST),
            Unary::Sigmoid => {
                plus(&big(1.0), 1.0, &a.neg().exp(BITS, NEAREST, consts)).reciprocal(BITS, NEAREST)
            }
        },
        Op::Binary(op, a, b) => match op {
            Binary::Add => a.add(&b, BITS, NEAREST),
            Binary::Sub => a.sub(&b, BITS, NEAREST),
            Binary::Mul => a.mul(&b, BITS, NEAREST),
            Binary::Div => a.div(&b, BITS, NEAREST),
            Binary::Pow => {
                a.ln(BITS, NEAREST, consts).mul(&b, BITS, NEAREST).exp(BITS, NEAREST, consts)
            }
            Binary::Min => a.min(&b),
            Binary::Max => a.max(&b),
            Binary::Atan2 => {
                let side = if a.is_negative() { -0.5 } else { 0.5 };
                let acute = a.div(&b, BITS, NEAREST).atan(BITS, NEAREST, consts);
                plus(&acute, if b.is_negative() { side } else { 0.0 }, &turn)
            }
            Binary::Hypot => length(&a, &b),
            Binary::HypotSlope => a.div(&length(&a, &b), BITS, NEAREST),
        },
        Op::Select(sign, a, b) => {
            if sign.is_positive() {
                a
            } else {
                b
            }
        }
        Op::Dot(bias, terms) => terms.iter().fold(big(bias), |sum, (w, term)| plus(&sum, *w, term)),
    })
}

fn parse(text: &str) -> Function {
    let graph = Graph::new(2);
    let x = graph.inputs();
    let (c, s) = graph.turns(x[0] - x[1]);
    let names = [("x", x[0]), ("y", x[1]), ("c", c), ("s", s)];
    let scope: HashMap<_, _> = names.map(|(name, term)| (name.to_owned(), term)).into();
    graph.function(&[graph.parse(text, &scope).unwrap()])
}

fn series(rng: &mut StdRng, degree: u8) -> Series {
    let degrees: Vec<_> =
        (0..=degree).flat_map(|i| (0..=degree - i).map(move |j| vec![i, j])).collect();
    Series {
        centre: vec![0.1, -0.3],
        scales: vec![1.3, 1.7],
        periodic: vec![false; 2],
        coefficients: degrees.iter().map(|_| rng.random_range(-1.0..1.0)).collect(),
        degrees,
    }
}

/// Sets the two inputs to boxes from a rounding error wide to several units wide.
fn random_boxes(rng: &mut StdRng, forms: &mut Forms) -> ([Lanes; 2], [Lanes; 2]) {
    let middle = [0, 1].map(|_| lanes!(|i| rng.random_range(-1.5..1.5)));
    let radius = [0, 1].map(|_| {
        lanes!(|i| rng.random_range(0.0..1.0) * [0.0, 1e-15, 1e-7, 1e-3, 0.1, 0.3, 1.0, 4.0][i % 8])
    });
    for axis in 0..2 {
        forms.slopes_mut(axis)[axis] = radius[axis];
        forms.set(axis, middle[axis], Lanes::ZERO);
    }
    (middle, radius)
}

fn symbols([x, y]: [f64; 2]) -> [BigFloat; 5] {
    let square = |e: f64| plus(&big(-1.0), 2.0 * e, &big(e));
    [big(x), big(y), square(x), plus(&big(0.0), x, &big(y)), square(y)]
}

/// Checks the forms in `outputs` at the edge and inside of each box, and counts those that exist.
fn check(
    (function, name): (&Function, &str),
    (forms, outputs): (&Forms, &[usize]),
    (middle, radius): ([Lanes; 2], [Lanes; 2]),
    shape: Shape,
    rng: &mut StdRng,
) -> usize {
    let (mut consts, mut defined) = (Consts::new().unwrap(), 0);
    for lane in 0..LANES {
        if forms.forms[outputs[0]].rest.0[lane].is_nan() {
            continue;
        }
        defined += 1;
        for sample in 0..4 {
            let mut point = [0, 1].map(|_| rng.random_range(-1.0..1.0f64));
            if sample < 2 || shape == Shape::Ball && point[0].hypot(point[1]) > 0.99 {
                let length = point[0].hypot(point[1]) * (1.0 + 1e-15);
                point = point.map(|e| if shape == Shape::Cube { e.signum() } else { e / length });
            }
            let state =
                [0, 1].map(|i| plus(&big(middle[i].0[lane]), radius[i].0[lane], &big(point[i])));
            for (truth, &output) in exact(function, &state, &mut consts).iter().zip(outputs) {
                let form = &forms.forms[output];
                let mut error = truth.sub(&big(form.centre.0[lane]), BITS, NEAREST);
                for (slope, symbol) in forms.slopes(output).iter().zip(symbols(point)) {
                    error = plus(&error, -slope.0[lane], &symbol);
                }
                let within = error.abs() <= big(form.rest.0[lane])
                    && big(form.low.0[lane]) <= *truth
                    && *truth <= big(form.high.0[lane]);
                let undefined = form.rest.0[lane].is_nan() && form.high.0[lane].is_nan();
                assert!(within || undefined, "{name} at {state:?}, lane {lane}");
            }
        }
    }
    defined
}

#[test]
fn every_operation_and_its_derivative_is_enclosed() {
    let mut rng = StdRng::seed_from_u64(1);
    let functions = [
        "sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh", "exp", "log", "sqrt",
        "abs", "asinh", "atanh", "cbrt", "sigmoid", "log10", "relu", "sat",
    ];
    let others = [
        "x*y",
        "x/y",
        "(x - y)^2",
        "x^5",
        "0.1*x - y/3 + pi",
        "min(x, y^2)",
        "max(x*y, 0.1)",
        "clip(3*x + y, -0.7, 0.7)",
        "abs(x)^1.5",
        "x^-0.3",
        "x^y",
        "2^x",
        "c",
        "s",
        "sin(40*x)*y",
        "sqrt(x^2 + y^2)",
        "x*sin(pi/3) + (0.1 - 0.1)*y",
        "(x + 1e9) - 1e9",
        "tanh(30*x)*exp(y)",
        "acosh(x + 2)",
        "acosh(1 + x^2 + y^2)",
        "asinh(1e9*x)",
        "sigmoid(800*x)",
        "atan2(y, x)",
        "atan2(x*y, x - y)",
        "atan2(y, -2)",
        "atan2(-0.3, x)",
        "atan2(1e-9*y, x)",
        "hypot(x, y)",
        "hypot(x*y, 0.3)",
        "hypot(x, 0)",
        "hypot(1e100*x, 1e100*y)",
        "x*hypot(0.3, 0.4) + y*atan2(-1, -2)",
    ];
    let texts = functions.iter().flat_map(|f| [format!("{f}(x)"), format!("{f}(x*y - x/2)")]);
    for text in texts.chain(others.map(String::from)) {
        let function = parse(&text).with_gradient();
        let mut program = Program::new(2, 0.0);
        let outputs = program.append(&function, &[0, 1]);
        let mut defined = 0;
        for shape in [Shape::Cube, Shape::Cube, Shape::Cube, Shape::Ball] {
            let mut forms = program.forms(2, shape);
            let boxes = random_boxes(&mut rng, &mut forms);
            program.run(0..program.position(), &mut forms);
            defined += check((&function, &text), (&forms, &outputs), boxes, shape, &mut rng);
        }
        assert!(defined >= 10, "{text} is defined on only {defined} boxes");
    }
}

/// Dense enough to find a derivative's bound wrong anywhere, which needs no high precision.
#[test]
fn chords_and_parabolas_hold_on_every_stretch_of_every_curve() {
    use Unary::*;
    let mut rng = StdRng::seed_from_u64(6);
    for op in [
        Square, Sqrt, Exp, Log, Sin, Cos, Tan, Asin, Acos, Atan, Sinh, Cosh, Tanh, SinTurns,
        CosTurns, Asinh, Acosh, Atanh, Cbrt, Sigmoid,
    ] {
        for _ in 0..3000 {
            let radius = 10f64.powf(rng.random_range(-2.5..0.7));
            let x = Interval::around(rng.random_range(-5.0..5.0), radius);
            let (range, chord, parabola) = Curve::Unary(op).approximations(x);
            for step in -12..=12 {
                let s = radius * f64::from(step) / 12.0;
                let [y] = op.apply([x.middle() + s]);
                let misses =
                    |bound: Interval, y: f64| y < bound.low - 1e-11 || y > bound.high + 1e-11;
                assert!(!misses(range, y), "{op:?} on {x:?}");
                for guess in [chord, parabola] {
                    let error = y - s * (guess.slope + guess.bow * s);
                    assert!(y.abs() > 1e3 || !misses(guess.offset, error), "{op:?} on {x:?}");
                }
            }
        }
    }
}

/// A plain range would be sound too, but would need far more boxes.
#[test]
fn remainders_are_of_third_order() {
    let curves = ["asinh(x)", "acosh(x + 3)", "atanh(x/2)", "cbrt(x - 2)", "sigmoid(x)"];
    for text in curves.into_iter().chain(["hypot(x, y)", "atan2(y, x)"]) {
        let mut program = Program::new(2, 0.0);
        let output = program.append(&parse(text), &[0, 1])[0];
        let mut forms = program.forms(2, Shape::Cube);
        // Around the unit circle: on three of the half-axes, and close to the cut.
        let angle = |lane: usize| [0.0, 0.5, -0.5, 0.2, 0.8, -0.7, 0.99, -0.99][lane % 8] * PI;
        for (axis, wave) in [f64::cos, f64::sin].into_iter().enumerate() {
            forms.slopes_mut(axis)[axis] = Lanes::splat(1e-3);
            forms.set(axis, lanes!(|i| wave(angle(i))), Lanes::ZERO);
        }
        program.run(0..program.position(), &mut forms);
        let rests = forms.forms[output].rest.0;
        assert!(rests.iter().all(|rest| *rest < 2e-8), "{text}: {rests:?}");
    }
}

#[test]
fn a_series_and_its_gradient_are_enclosed() {
    let mut rng = StdRng::seed_from_u64(2);
    for degree in [0, 1, 2, 3, 4, 7, 12, 20, 28] {
        let series = series(&mut rng, degree);
        let mut forms = Program::new(5, 0.0).forms(2, Shape::Cube);
        let (middle, radius) = random_boxes(&mut rng, &mut forms);
        let (polynomial, outputs) = (Polynomial::new(&series).unwrap(), [2, 3, 4]);
        polynomial.enclose((&middle, &radius), &mut Vec::new(), &mut forms, &outputs);
        let function = (&series.function().with_gradient(), "series");
        assert_eq!(
            check(function, (&forms, &outputs), (middle, radius), Shape::Cube, &mut rng),
            LANES
        );
    }
}

#[test]
fn nothing_drops_an_undefined_value() {
    let faults = [
        "1/x",
        "log(x)",
        "sqrt(x)",
        "tan(x + 1.5)",
        "asin(2*x)",
        "x^0.3",
        "exp(800*x)",
        "log(-1)",
        "acosh(1 + x)",
        "atanh(x)",
        "atan2(y, x)",
        "atan2(y, x - 5)",
        "atan2(0, x)",
    ];
    let uses = [
        "F",
        "0*F",
        "min(F, -9)",
        "max(9, F)",
        "clip(y, F, 0)",
        "tanh(F)",
        "sin(F)",
        "1/F",
        "abs(F)^2",
        "sigmoid(F)",
        "cbrt(F)",
        "hypot(F, 9)",
        "hypot(y, F)",
        "atan2(F, 9)",
        "atan2(9, F)",
    ];
    for text in
        faults.iter().flat_map(|f| uses.map(|text| text.replace('F', &format!("({f} + 1/7)"))))
    {
        // Zero times an overflow is zero among the real numbers.
        if text.starts_with("0*(exp") {
            continue;
        }
        let mut program = Program::new(2, 0.0);
        let output = program.append(&parse(&text), &[0, 1])[0];
        let mut forms = program.forms(2, Shape::Cube);
        for axis in 0..2 {
            forms.slopes_mut(axis)[axis] = Lanes::splat(1.0);
            forms.set(axis, Lanes::splat(0.1), Lanes::ZERO);
        }
        program.run(0..program.position(), &mut forms);
        let form = forms.forms[output];
        assert!([form.rest, form.low, form.high].iter().all(|part| part.0[0].is_nan()), "{text}");
    }
}

#[test]
fn matrix_bounds_are_above_the_closed_form_and_close_to_it() {
    let mut rng = StdRng::seed_from_u64(3);
    let [a, b, d] = [0; 3].map(|_| lanes!(|i| rng.random_range(-2.0..2.0)));
    let (size, top) = (norm(&[a, b, b, d], 2), largest_eigenvalue(&[a, b, b, d], 2));
    for i in 0..LANES {
        let (mean, gap) = (0.5 * (a.0[i] + d.0[i]), (0.5 * (a.0[i] - d.0[i])).hypot(b.0[i]));
        assert!((0.0..0.002).contains(&(size.0[i] - mean.abs() - gap)));
        assert!((0.0..0.004).contains(&(top.0[i] - mean - gap)));
    }
}

/// `function` as generated code in single precision computes it.
fn single(function: &Function, point: &[f64]) -> f64 {
    let results = function.evaluate_with(|op: Op<f32>| match op {
        Op::Input(index) => point[index] as f32,
        Op::Constant { value, .. } => value as f32,
        Op::Unary(op, a) => op.apply([a.into()])[0] as f32,
        Op::Binary(op, a, b) => op.apply([a.into()], &[b.into()])[0] as f32,
        Op::Select(..) => f32::NAN,
        Op::Dot(bias, terms) => {
            terms.iter().fold(bias as f32, |sum, &(w, term)| sum + w as f32 * term)
        }
    });
    results[0].into()
}

#[test]
fn the_rounding_margin_covers_the_error_and_is_not_far_above_it() {
    let (mut rng, mut consts) = (StdRng::seed_from_u64(4), Consts::new().unwrap());
    let bounds = [Bound { low: -1.2, high: 1.4, periodic: false }; 2];
    let smooth = parse("(x^2 + 0.1*y^2)*exp(tanh(x - y) + s)/(2 + cos(y))");
    let inverse =
        "asinh(x)*acosh(y + 3) + atanh(x/2)*cbrt(y - 2) + sigmoid(y)*hypot(x, y) + atan2(y, x + 2)";
    let functions = [smooth, parse(inverse)].map(Lyapunov::Function);
    for lyapunov in [Lyapunov::Series(series(&mut rng, 16))].into_iter().chain(functions) {
        let function = lyapunov.checked(&bounds).unwrap();
        for precision in [Precision::Double, Precision::Single] {
            // No value is above this level, so the margin has to cover the error everywhere.
            let margin = rounding_margin(&lyapunov, &bounds, 60.0, precision).unwrap();
            let mut worst = big(0.0);
            for _ in 0..300 {
                let point = [0, 1].map(|_| rng.random_range(-1.2..1.4));
                let computed = match precision {
                    Precision::Double => function.values(&point)[0],
                    Precision::Single => single(&function, &point),
                };
                let truth = &exact(&function, &point.map(big), &mut consts)[0];
                worst = worst.max(&truth.sub(&big(computed), BITS, NEAREST).abs());
            }
            assert!(worst < big(margin) && big(margin / 2000.0) < worst, "{margin} for {worst}");
        }
    }
    assert!(
        rounding_margin(&Lyapunov::Function(parse("1/x")), &bounds, 1.0, Precision::Double)
            .is_err()
    );
}
