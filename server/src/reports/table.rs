//! A report as one CSV table. The rows of each section add up to the same output.

use millrace_protocol::{DeliveryReport, RecordCounts, ReportHeading};

use super::period::Calendar;
use crate::error::Result;
use crate::spreadsheet::Spreadsheet;

const MAX_STEM_CHARS: usize = 60;

pub fn file_name(heading: &ReportHeading) -> String {
    let words = heading.definition.name.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
    let stem: String = words.flat_map(|word| word.chars().chain(['-'])).take(MAX_STEM_CHARS).collect();
    format!("{stem}report-{}.csv", heading.number)
}

pub fn csv(report: &DeliveryReport) -> Result<String> {
    let (heading, calendar) = (&report.heading, Calendar::new(&report.heading.time_zone)?);
    let mut sheet = Spreadsheet::new(&["section", "name", "detail", "from", "to", "input", "output", "error"])?;
    let mut add = |section, name: &str, detail: &str, (from, to): (i64, i64), counts: RecordCounts| {
        sheet.add(&[section, name, detail, &calendar.exact(from)?, &calendar.exact(to)?], &counts.to_array())
    };
    let whole = (heading.from, heading.to);
    add("total", &heading.target.name, &heading.caveats().join(" "), whole, heading.records)?;
    for row in &report.jobs {
        add("job", &row.job.name, "", whole, row.records)?;
    }
    for row in &report.destinations {
        add("destination", &row.name, &row.location, whole, row.records)?;
    }
    let step = report.history.step;
    let starts = (0..).map(|index| heading.from + index * step).take_while(|from| *from <= heading.generated_at);
    for (from, counts) in starts.zip(&report.steps) {
        add("step", "", "", (from, heading.to.min(from + step)), *counts)?;
    }
    sheet.finish()
}
