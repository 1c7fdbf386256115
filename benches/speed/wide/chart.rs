//! Draws the lead over libffi as an SVG: a line for each input, with a mark for each way to call.

use std::fmt::Write;

use super::Row;
use crate::harness::geometric_mean;

const WIDTH: f64 = 900.0;
const LEFT: f64 = 350.0;
const RIGHT: f64 = WIDTH - 30.0;
const TOP: f64 = 84.0;
const LINE: f64 = 18.0;

/// Each way's colour, and its mark as a path around the origin, so that colour is not the only clue.
const MARKS: [(&str, &str, &str); 5] = [
    ("checked", "#0072b2", "m-4.5 0a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0-9 0"),
    ("invoke", "#e69f00", "m-4-4h8v8h-8z"),
    ("typed", "#009e73", "m0-5l5 9h-10z"),
    ("unchecked", "#cc79a7", "m0-5l5 5l-5 5l-5-5z"),
    ("C API", "#333333", "m0 5l5-9h-10z"),
];

fn label(row: &Row) -> String {
    let kind = if row.way.ends_with("callback") { "callback: " } else { "" };
    format!("{kind}{}", row.input.replace('`', ""))
}

struct Canvas(String);

impl Canvas {
    fn text(&mut self, (x, y): (f64, f64), anchor: &str, text: &str) {
        let text = text.replace('&', "&amp;").replace('<', "&lt;");
        writeln!(self.0, r#"<text x="{x:.1}" y="{:.1}" text-anchor="{anchor}">{text}</text>"#, y + 4.0).unwrap();
    }

    fn line(&mut self, (x, y): (f64, f64), to: &str, colour: &str) {
        writeln!(self.0, r#"<path d="M{x:.1} {y:.1}{to}" stroke="{colour}" fill="none"/>"#).unwrap();
    }

    fn mark(&mut self, (x, y): (f64, f64), way: &str) {
        let (_, colour, shape) = MARKS.into_iter().find(|mark| way.starts_with(mark.0)).expect("each way has a mark");
        writeln!(self.0, r#"<path d="M{x:.1} {y:.1}{shape}" fill="{colour}"/>"#).unwrap();
    }
}

/// `rows` are sorted, so the inputs come in the order of their smallest lead.
pub fn draw(rows: &[Row]) -> String {
    let mut labels = Vec::new();
    for label in rows.iter().map(label) {
        if !labels.contains(&label) {
            labels.push(label);
        }
    }
    let octaves = || rows.iter().map(|row| row.lead().log2());
    let (low, high) = (octaves().fold(-1.0, f64::min).floor(), octaves().fold(1.0, f64::max).ceil());
    let x_of = |lead: f64| LEFT + (RIGHT - LEFT) * (lead.log2() - low) / (high - low);
    let bottom = TOP + LINE * labels.len() as f64;

    let mut canvas = Canvas(String::new());
    let mean = geometric_mean(rows.iter().map(Row::lead));
    let title = format!("Times as fast as libffi doing the same work. The geometric mean of all marks is {mean:.1}x.");
    canvas.text((WIDTH / 2.0, 18.0), "middle", &title);
    for ((way, ..), x) in MARKS.into_iter().zip((LEFT as u32..).step_by(100).map(f64::from)) {
        canvas.mark((x, 44.0), way);
        canvas.text((x + 10.0, 44.0), "start", way);
    }
    for (label, y) in labels.iter().zip((0..).map(|line| TOP + LINE * (f64::from(line) + 0.5))) {
        canvas.text((LEFT - 12.0, y), "end", label);
        canvas.line((LEFT, y), &format!("H{RIGHT}"), "#eeeeee");
    }
    for lead in (low as i32..=high as i32).map(|octave| 2f64.powi(octave)) {
        canvas.line((x_of(lead), TOP), &format!("V{bottom}"), if lead == 1.0 { "#333333" } else { "#cccccc" });
        for y in [TOP - 12.0, bottom + 12.0] {
            canvas.text((x_of(lead), y), "middle", &format!("{lead}x"));
        }
    }
    for row in rows {
        let line = labels.iter().position(|known| *known == label(row)).expect("each row has a line");
        canvas.mark((x_of(row.lead()), TOP + LINE * (line as f64 + 0.5)), row.way);
    }
    let height = bottom + 30.0;
    format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" font-size="12">
<rect width="{WIDTH}" height="{height}" fill="white"/>
{}</svg>
"#,
        canvas.0
    )
}
