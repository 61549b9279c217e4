//! The running totals of one group, and the figures that each function makes of them.

use millrace_record::Value;
use millrace_stage::{Choice, Json, json};
use serde::{Deserialize, Serialize};

/// No sum of the squares of smaller numbers can overflow.
const LARGEST: f64 = 1e100;

#[derive(Clone, Copy, PartialEq, Choice)]
pub enum Function {
    Count,
    #[choice(label = "Sum")]
    SumDouble,
    #[choice(label = "Sum of whole numbers")]
    SumInteger,
    #[choice(label = "Average")]
    AvgDouble,
    #[choice(label = "Average of whole numbers")]
    AvgInteger,
    #[choice(label = "Minimum")]
    MinDouble,
    #[choice(label = "Minimum of whole numbers")]
    MinInteger,
    #[choice(label = "Maximum")]
    MaxDouble,
    #[choice(label = "Maximum of whole numbers")]
    MaxInteger,
    #[choice(label = "Standard deviation")]
    StdDev,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Totals {
    count: u64,
    /// Kept apart, since a double cannot hold every long.
    whole: Option<Span<i128>>,
    real: Option<Span<f64>>,
    /// The sum of the squared distances from the mean, which loses no digits when the mean is large.
    spread: f64,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Span<N> {
    sum: N,
    min: N,
    max: N,
}

impl<N: Copy + PartialOrd + std::ops::Add<Output = N>> Span<N> {
    fn of(number: N) -> Option<Self> {
        Some(Self { sum: number, min: number, max: number })
    }

    fn join(a: Option<Self>, b: Option<Self>) -> Option<Self> {
        let (Some(a), Some(b)) = (a, b) else { return a.or(b) };
        let (min, max) = (if b.min < a.min { b.min } else { a.min }, if b.max > a.max { b.max } else { a.max });
        Some(Self { sum: a.sum + b.sum, min, max })
    }
}

impl Totals {
    pub fn one() -> Self {
        Self { count: 1, ..Self::default() }
    }

    pub fn add(&mut self, other: &Self) {
        if let (Some(ours), Some(theirs)) = (self.mean(), other.mean()) {
            let (n, m) = (self.count as f64, other.count as f64);
            self.spread += (ours - theirs).powi(2) * n * m / (n + m);
        }
        self.spread += other.spread;
        self.count += other.count;
        self.whole = Span::join(self.whole, other.whole);
        self.real = Span::join(self.real, other.real);
    }

    fn mean(&self) -> Option<f64> {
        self.real.map(|real| real.sum / self.count as f64)
    }
}

impl Function {
    /// The totals of one value, which are empty for a null that is left out.
    pub fn measure(self, value: &Value, lenient: bool) -> Result<Totals, String> {
        let is_whole = matches!(self, Self::SumInteger | Self::AvgInteger | Self::MinInteger | Self::MaxInteger);
        let parse = |text: &str| (text.parse::<i64>().ok(), text.parse::<f64>().ok());
        let (whole, real) = match value {
            _ if value.is_null() || value.as_str() == Some("") => match lenient {
                true => (Some(0), Some(0.0)),
                false => return Ok(Totals::default()),
            },
            Value::Double(number) => (None, Some(*number)),
            Value::Float(number) => (None, Some(f64::from(*number))),
            Value::Decimal(number) => parse(&number.to_string()),
            Value::String(text) => parse(text.trim()),
            _ => (value.as_whole(), value.as_whole().map(|whole| whole as f64)),
        };
        let Some(real) = real.filter(|real| real.abs() < LARGEST) else {
            return Err(format!("this {} is no number, or is beyond {LARGEST:e}", value.value_type()));
        };
        if !is_whole {
            return Ok(Totals { real: Span::of(real), ..Totals::one() });
        }
        let fits = real.fract() == 0.0 && real.abs() < i64::MAX as f64;
        match whole.or((fits || lenient).then_some(real as i64)) {
            Some(whole) => Ok(Totals { whole: Span::of(whole.into()), ..Totals::one() }),
            None => Err(format!("{real} is not a whole number that a LONG can hold")),
        }
    }

    /// Shaped as in Data Collector's events. What an empty window cannot tell is null.
    pub fn report(self, name: &str, totals: &Totals) -> Json {
        let Totals { count, whole, real, spread } = *totals;
        let long = |number: i128| i64::try_from(number).map_or_else(|_| json!(number as f64), Json::from);
        let (whole_sum, sum) = (long(whole.map_or(0, |span| span.sum)), real.map_or(0.0, |span| span.sum));
        let (kind, figures) = match self {
            Self::Count => ("Counter", json!({"count": count})),
            Self::SumDouble => ("DoubleSum", json!({"sum": sum, "count": count})),
            Self::SumInteger => ("LongSum", json!({"sum": whole_sum, "count": count})),
            Self::AvgDouble => ("DoubleAvg", json!({"count": count, "total": sum, "average": totals.mean()})),
            Self::AvgInteger => {
                let average = whole.map(|span| (span.sum as f64 / count as f64).round_ties_even() as i64);
                ("LongAvg", json!({"count": count, "total": whole_sum, "average": average}))
            }
            Self::MinDouble => ("DoubleMin", json!({"min": real.map(|span| span.min)})),
            Self::MinInteger => ("LongMin", json!({"min": whole.map(|span| long(span.min))})),
            Self::MaxDouble => ("DoubleMax", json!({"max": real.map(|span| span.max)})),
            Self::MaxInteger => ("LongMax", json!({"max": whole.map(|span| long(span.max))})),
            Self::StdDev => {
                let squares = spread + sum * totals.mean().unwrap_or(0.0);
                let deviation = if count < 2 { -1.0 } else { (spread / (count - 1) as f64).sqrt() };
                ("DoubleStdDev", json!({"count": count, "total": sum, "totalSquare": squares, "stdDev": deviation}))
            }
        };
        let mut report = json!({"name": name});
        figures.as_object().into_iter().flatten().for_each(|(key, figure)| report[key] = figure.clone());
        report["type"] = format!("{kind}Aggregatable").into();
        report
    }
}
