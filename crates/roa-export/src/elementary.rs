//! The elementary functions that generated code carries with it, written once for both languages.
//!
//! Each reduces its argument and sums a Taylor series whose tail is below a tenth of a rounding.
//! The rounding margin allows them 4 epsilon: of the result, or of 1 for sine and cosine. The
//! reductions are exact or nearly so, which leaves under 3 epsilon, whether or not products are fused.

use crate::syntax::Syntax;
use std::f64::consts::{FRAC_PI_2, FRAC_PI_4, LN_2, LOG2_E, SQRT_2, TAU};

/// Each function's purpose, name with parameters, and steps, of which the last is its result.
/// A function calls only earlier ones. `#` marks a number or a named constant.
const FUNCTIONS: &[(&str, &str, &[&str])] = &[
    ("NaN.", "own_nan(x)", &["(x - x) / (x - x)"]),
    ("|x|.", "own_abs(x)", &["own_if(x < #0, -x, x)"]),
    ("The smaller, or NaN if either is.", "own_min(a, b)", &["own_if(a < b || a != a, a, b)"]),
    ("The larger, or NaN if either is.", "own_max(a, b)", &["own_if(a > b || a != a, a, b)"]),
    (
        "The slope at a kink: a where s > 0, b where s < 0, and their mean between.",
        "own_select(s, a, b)",
        &["own_if(s > #0, a, own_if(s < #0, b, #0.5 * (a + b) + s))"],
    ),
    (
        "The nearest whole number, or NaN from 2^30 on.",
        "own_nearest(x)",
        &[
            "given = x",
            "fit = own_if(own_abs(given) < #1073741824, given, #0)",
            "whole = own_truncate(fit)",
            "carry = own_if(fit - whole >= #0.5, #1, own_if(fit - whole <= -#0.5, -#1, #0))",
            "own_if(fit == given, whole + carry, own_nan(x))",
        ],
    ),
    (
        "exp(x - k ln 2) - 1, where k is the whole number nearest x / ln 2.",
        "own_exp_rest(x, k)",
        &["r = (x - k * #ln2_high) - k * #ln2_low", "r + r * r * (#exp_series)"],
    ),
    (
        "e^x.",
        "own_exp(x)",
        &[
            "held = own_max(own_min(x, #exp_limit), -#exp_limit)",
            "k = own_nearest(held * #log2_e)",
            "half = own_nearest(#0.5 * k)",
            "(#1 + own_exp_rest(held, k)) * own_power_of_two(half) * own_power_of_two(k - half)",
        ],
    ),
    (
        "tanh(x), from exp(2|x|) - 1.",
        "own_tanh(x)",
        &[
            "twice = own_min(#2 * own_abs(x), #40)",
            "k = own_nearest(twice * #log2_e)",
            "scale = own_power_of_two(k)",
            "grown = scale * own_exp_rest(twice, k) + (scale - #1)",
            "size = grown / (grown + #2)",
            "own_if(x < #0, -size, size)",
        ],
    ),
    (
        "The natural logarithm, from x = m 2^k with m near 1.",
        "own_log(x)",
        &[
            "lift = own_if(x < #1e-30, #64, #0)",
            "normal = x * own_power_of_two(lift)",
            "e = own_exponent(normal)",
            "wide = normal / own_power_of_two(e)",
            "m = own_if(wide > #sqrt_2, #0.5 * wide, wide)",
            "k = own_if(wide > #sqrt_2, e + #1, e) - lift",
            "s = (m - #1) / (m + #1)",
            "r = s * s",
            "sum = k * #ln2_high + (k * #ln2_low + #2 * (s + s * r * (#odd_series)))",
            "own_if(x > #0 && x <= #largest, sum, own_if(x > #0, x, own_if(x == #0, -#1 / (x * x), own_nan(x))))",
        ],
    ),
    (
        "The square root, by Newton's method from x = m 4^k.",
        "own_sqrt(x)",
        &[
            "lift = own_if(x < #1e-30, #32, #0)",
            "normal = x * own_power_of_two(#2 * lift)",
            "k = own_nearest(#0.5 * own_exponent(normal) - #0.25)",
            "m = normal / own_power_of_two(#2 * k)",
            "a = #0.686 + #0.343 * m",
            "b = #0.5 * (a + m / a)",
            "c = #0.5 * (b + m / b)",
            "d = #0.5 * (c + m / c)",
            "root = #0.5 * (d + m / d) * own_power_of_two(k - lift)",
            "own_if(x > #0 && x <= #largest, root, own_if(x >= #0, x, own_nan(x)))",
        ],
    ),
    (
        "sin(2 pi x), for |x| <= 1/4.",
        "own_quarter(x)",
        &["angle = #tau * x", "r = -angle * angle", "angle + angle * r * (#sin_series)"],
    ),
    (
        "sin(2 pi x).",
        "own_sin_turns(x)",
        &[
            "part = x - own_nearest(x)",
            "own_quarter(own_if(part > #0.25, #0.5 - part, own_if(part < -#0.25, -#0.5 - part, part)))",
        ],
    ),
    ("cos(2 pi x).", "own_cos_turns(x)", &["own_quarter(#0.25 - own_abs(x - own_nearest(x)))"]),
    (
        "The inverse tangent, from the nearest of 0, pi/4 and pi/2.",
        "own_atan(x)",
        &[
            "a = own_abs(x)",
            "t = own_if(a > #2, -#1 / a, own_if(a > #0.5, (a - #1) / (a + #1), a))",
            "base = own_if(a > #2, #half_pi, own_if(a > #0.5, #quarter_pi, #0))",
            "r = -t * t",
            "angle = base + (t + t * r * (#long_odd_series))",
            "own_if(x < #0, -angle, angle)",
        ],
    ),
];

/// The definitions of the functions that `code` calls, and of those that they call.
pub(crate) fn definitions(syntax: &Syntax, code: &str) -> String {
    let written = FUNCTIONS.iter().map(|&(purpose, signature, steps)| {
        let (name, parameters) =
            signature.trim_end_matches(')').split_once('(').unwrap_or_default();
        let (mut body, mut result) = (String::new(), String::new());
        for step in steps.iter().map(|step| expand(syntax, step)) {
            match step.split_once(" = ") {
                Some((name, value)) => body += &syntax.bind(name, value),
                None => result = step,
            }
        }
        (name, format!("// {purpose}\n{}", syntax.scalar(name, parameters, &body, &result)))
    });
    let all: Vec<_> = primitives(syntax).into_iter().chain(written).collect();
    all.into_iter().rev().fold(String::new(), |later, (name, definition)| {
        let call = format!("{name}(");
        if code.contains(&call) || later.contains(&call) {
            definition + "\n" + &later
        } else {
            later
        }
    })
}

/// The functions that need a conditional, a cast or the bits of a number.
fn primitives(syntax: &Syntax) -> [(&'static str, String); 4] {
    let real = syntax.real();
    let (bits, fraction, bias) = syntax.precision.pick((64, 52, 1023), (32, 23, 127));
    let (limit, mask) = (syntax.number(f64::from(bias)), 2 * bias + 1);
    let union = format!("    union {{ {real} number; uint{bits}_t bits; }} both;\n");
    let choose = syntax.pick(
        // A macro leaves the other branch unevaluated, so that it raises no floating-point exception.
"#define own_if(is, a, b) ((is) ? (a) : (b))\n".to_owned(),
        format!("fn own_if(is: bool, a: {real}, b: {real}) -> {real} {{\n    if is {{ a }} else {{ b }}\n}}\n"),
    );
    let truncate = syntax.pick(format!("({real})(int32_t)x"), format!("x as i32 as {real}"));
    let power = syntax.pick(
        (
            format!("{union}    both.bits = (uint{bits}_t)((k > -{limit} && k <= {limit} ? (int32_t)k : 0) + {bias}) << {fraction};\n"),
            "both.number".to_owned(),
        ),
        (
            format!("    let k = if k > -{limit} && k <= {limit} {{ k as i32 }} else {{ 0 }};\n"),
            format!("{real}::from_bits(((k + {bias}) as u{bits}) << {fraction})"),
        ),
    );
    let exponent = syntax.pick(
        (
            format!("{union}    both.number = x;\n"),
            format!("({real})((int32_t)((both.bits >> {fraction}) & {mask}u) - {bias})"),
        ),
        (
            String::new(),
            format!("(((x.to_bits() >> {fraction}) & {mask}) as i32 - {bias}) as {real}"),
        ),
    );
    let define = |name, parameter, (body, result): (String, String)| {
        (name, syntax.scalar(name, parameter, &body, &result))
    };
    [
        ("own_if", choose),
        define("own_truncate", "x", (String::new(), truncate)),
        define("own_power_of_two", "k", power),
        define("own_exponent", "x", exponent),
    ]
}

/// `step` with a literal for each `#`.
fn expand(syntax: &Syntax, step: &str) -> String {
    let mut pieces = step.split('#');
    let start = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(start, |done, piece| {
        let (name, rest) = piece.split_at(piece.find([' ', ',', ')']).unwrap_or(piece.len()));
        done + &constant(syntax, name) + rest
    })
}

fn constant(syntax: &Syntax, name: &str) -> String {
    // So few bits that their product with any exponent is exact.
    const LN_2_HIGH: f64 = 0.693_145_751_953_125;
    const LN_2_REST: f64 = 2.319_046_813_846_299_6e-17;
    let precision = syntax.precision;
    let factorial = |n: i32| (1..=n).map(f64::from).product::<f64>();
    // The sum of r^i / divisor(i), with as many terms as each precision needs.
    let series = |double: i32, single: i32, divisor: &dyn Fn(i32) -> f64| {
        let terms = (0..precision.pick(double, single)).map(|i| syntax.number(1.0 / divisor(i)));
        let nested = terms.rev().reduce(|inner, term| format!("{term}\n        + r * ({inner})"));
        nested.unwrap_or_default()
    };
    let odd = |i| f64::from(2 * i + 3);
    syntax.number(match name {
        "exp_series" => return series(12, 7, &|i| factorial(i + 2)),
        "sin_series" => return series(10, 6, &|i| factorial(2 * i + 3)),
        "odd_series" => return series(10, 4, &odd),
        "long_odd_series" => return series(25, 11, &odd),
        "ln2_high" => LN_2_HIGH,
        "ln2_low" => LN_2 - LN_2_HIGH + LN_2_REST,
        "log2_e" => LOG2_E,
        "sqrt_2" => SQRT_2,
        "tau" => TAU,
        "half_pi" => FRAC_PI_2,
        "quarter_pi" => FRAC_PI_4,
        "exp_limit" => precision.pick(746.0, 104.0),
        "largest" => precision.pick(f64::MAX, f32::MAX.into()),
        number => number.parse().expect("every constant above is a name or a number"),
    })
}
