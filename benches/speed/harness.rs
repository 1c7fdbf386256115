//! Times the cases of one row in turns, and prints Markdown tables of times and ratios.
//!
//! Each figure is the best of many short samples. The cases of a row take turns, so that whatever
//! disturbs the machine disturbs them alike.
#![allow(dead_code)]

use std::time::{Duration, Instant};

const SAMPLE: Duration = Duration::from_micros(300);
const ROW_BUDGET: Duration = Duration::from_millis(120);
const FEWEST_TURNS: usize = 3;

/// Something to time. It is told how many times to do its work.
pub struct Case<'a>(Box<dyn FnMut(u64) + 'a>);

/// A case that runs `work` in a loop of ours.
pub fn each<'a, T>(mut work: impl FnMut() -> T + 'a) -> Case<'a> {
    batch(move |count| {
        for _ in 0..count {
            std::hint::black_box(work());
        }
    })
}

/// A case with a loop of its own, such as one in C.
pub fn batch<'a>(work: impl FnMut(u64) + 'a) -> Case<'a> {
    Case(Box::new(work))
}

impl Case<'_> {
    /// The time that it takes to do its work `count` times.
    pub fn sample(&mut self, count: u64) -> Duration {
        let start = Instant::now();
        (self.0)(count);
        start.elapsed()
    }

    /// The nanoseconds of the middle sample, for a case whose rival on another thread may pause.
    pub fn median(&mut self) -> f64 {
        let count = self.calibrate();
        let mut samples = [(); 101].map(|()| self.sample(count));
        samples.select_nth_unstable(50).1.as_nanos() as f64 / count as f64
    }

    fn calibrate(&mut self) -> u64 {
        self.sample(1);
        let mut count = 1;
        while self.sample(count) < SAMPLE {
            count *= 2;
        }
        count
    }
}

/// The nanoseconds that each case takes to do its work once.
pub fn time<const N: usize>(mut cases: [Case<'_>; N]) -> [f64; N] {
    let counts = cases.each_mut().map(Case::calibrate);
    let mut best = [f64::INFINITY; N];
    let (start, mut turns) = (Instant::now(), 0);
    while turns < FEWEST_TURNS || start.elapsed() < ROW_BUDGET {
        for ((case, count), best) in cases.iter_mut().zip(counts).zip(&mut best) {
            *best = best.min(case.sample(count).as_nanos() as f64 / count as f64);
        }
        turns += 1;
    }
    best
}

/// Times in columns, followed by ratios between them.
pub struct Table {
    title: String,
    columns: Vec<&'static str>,
    ratios: Vec<(usize, usize)>,
    rows: Vec<(String, Vec<f64>)>,
    /// The names of 1, 1,000, 1,000,000 and 1,000,000,000 of what it holds.
    units: [&'static str; 4],
}

impl Table {
    /// Each of `ratios` names two columns, and shows the first one's time over the second's.
    pub fn new(title: &str, columns: &[&'static str], ratios: &[(&str, &str)]) -> Self {
        let index = |name| columns.iter().position(|column| *column == name).expect("a ratio names a column");
        let ratios = ratios.iter().map(|&(over, under)| (index(over), index(under))).collect();
        Self {
            title: title.to_owned(),
            columns: columns.to_vec(),
            ratios,
            rows: Vec::new(),
            units: ["ns", "µs", "ms", "s"],
        }
    }

    /// Makes it a table of sizes.
    pub fn in_bytes(self) -> Self {
        Self { units: ["B", "KB", "MB", "GB"], ..self }
    }

    /// Times one case for each column.
    pub fn row<const N: usize>(&mut self, name: &str, cases: [Case<'_>; N]) {
        self.measured(name, &time(cases));
    }

    /// Adds nanoseconds that were measured some other way. NaN leaves a cell empty.
    pub fn measured(&mut self, name: &str, times: &[f64]) {
        assert_eq!(times.len(), self.columns.len(), "one time for each column");
        self.rows.push((name.to_owned(), times.to_vec()));
    }

    /// Prints it, with the geometric mean of each ratio.
    pub fn print(self) {
        self.print_with(self.rows.len() > 1 && !self.ratios.is_empty());
    }

    /// Prints it with no mean.
    pub fn print_rows(self) {
        self.print_with(false);
    }

    fn print_with(&self, mean: bool) {
        let line =
            |first: &str, cells: Vec<String>| println!("| {} | {} |", first.replace('|', "\\|"), cells.join(" | "));
        let names =
            self.ratios.iter().map(|&(over, under)| format!("{} / {}", self.columns[over], self.columns[under]));
        line(&self.title, self.columns.iter().map(|name| name.to_string()).chain(names).collect());
        println!("|---|{}", "--:|".repeat(self.columns.len() + self.ratios.len()));
        for (name, times) in &self.rows {
            let ratios = self.ratios.iter().map(|&(over, under)| show_ratio(times[over] / times[under]));
            line(name, times.iter().map(|&time| show_amount(time, self.units)).chain(ratios).collect());
        }
        if mean {
            let means = self.ratios.iter().map(|&(over, under)| {
                show_ratio(geometric_mean(self.rows.iter().map(|(_, times)| times[over] / times[under])))
            });
            line("geometric mean", self.columns.iter().map(|_| String::new()).chain(means).collect());
        }
        println!();
    }
}

pub fn geometric_mean(ratios: impl Iterator<Item = f64>) -> f64 {
    let logs: Vec<f64> = ratios.filter(|ratio| !ratio.is_nan()).map(f64::ln).collect();
    (logs.iter().sum::<f64>() / logs.len() as f64).exp()
}

fn show_amount(amount: f64, units: [&str; 4]) -> String {
    let power = (1..4).rfind(|&power| amount >= 1e3f64.powi(power)).unwrap_or(0);
    let scaled = three_digits(amount / 1e3f64.powi(power));
    if amount.is_nan() { String::new() } else { format!("{scaled} {}", units[power as usize]) }
}

fn show_ratio(ratio: f64) -> String {
    if ratio.is_nan() { String::new() } else { format!("{}x", three_digits(ratio)) }
}

fn three_digits(number: f64) -> String {
    format!("{number:.0$}", usize::from(number < 100.0) + usize::from(number < 10.0))
}
