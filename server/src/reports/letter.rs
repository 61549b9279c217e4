//! A report as an e-mail: its totals and its largest rows, with all of it attached as CSV.

use html_escape::encode_quoted_attribute as escaped;
use millrace_protocol::{DeliveryReport, RecordCounts};

use super::table;
use crate::error::Result;
use crate::spreadsheet;
use crate::subscriptions::{Attachment, Letter};

const MAX_ROWS: usize = 25;

struct Section {
    title: &'static str,
    rows: Vec<(String, RecordCounts)>,
}

pub fn write(report: &DeliveryReport, to: Vec<String>, link: &str) -> Result<Letter> {
    let heading = &report.heading;
    // Whoever reads the definition sees this line among its deliveries, so it names no job and no count.
    let subject = format!("{}: {}", heading.definition.name, heading.period);
    let (noun, name) = (heading.scope.subject().noun(), &heading.target.name);
    let mut paragraphs = vec![format!("The {noun} “{name}”, from {} ({}).", heading.period, heading.time_zone)];
    paragraphs.extend(heading.caveats());
    if report.jobs.len().max(report.destinations.len()) > MAX_ROWS {
        paragraphs.push(format!("These are the {MAX_ROWS} largest of each kind. The attachment has them all."));
    }
    let jobs = report.jobs.iter().map(|row| (row.job.name.clone(), row.records));
    let destinations = report.destinations.iter().map(|row| (format!("{} ({})", row.name, row.location), row.records));
    let sections = [
        Section { title: "Total", rows: vec![(name.clone(), heading.records)] },
        Section { title: "By job", rows: jobs.take(MAX_ROWS).collect() },
        Section { title: "By destination", rows: destinations.take(MAX_ROWS).collect() },
    ];
    let sections = || sections.iter().filter(|section| !section.rows.is_empty());

    let text = paragraphs.iter().cloned().chain(sections().map(Section::text)).chain([link.to_owned()]);
    let html = format!(
        "<div style=\"font: 14px sans-serif\">\n<h2>{}</h2>\n{}<table cellpadding=\"6\" cellspacing=\"0\">\n{}</table>\n\
         <p><a href=\"{}\">Open this report in Millrace</a></p>\n</div>\n",
        escaped(&heading.definition.name),
        paragraphs.iter().map(|paragraph| format!("<p>{}</p>\n", escaped(paragraph))).collect::<String>(),
        sections().map(Section::html).collect::<String>(),
        escaped(link),
    );
    let (name, media_type) = (table::file_name(heading), spreadsheet::MEDIA_TYPE.to_owned());
    let attachments = vec![Attachment { name, media_type, text: table::csv(report)? }];
    Ok(Letter { to, subject, text: text.collect::<Vec<_>>().join("\n\n"), html: Some(html), attachments })
}

impl Section {
    fn text(&self) -> String {
        let line = |(name, RecordCounts { input, output, error }): &(String, RecordCounts)| {
            format!("\n  {name}: input {input}, output {output}, error {error}")
        };
        format!("{}{}", self.title, self.rows.iter().map(line).collect::<String>())
    }

    fn html(&self) -> String {
        let line = |tag: &str, style: &str, name: &str, cells: [String; 3]| {
            let cells = cells.map(|cell| format!("<{tag} align=\"right\">{cell}</{tag}>")).concat();
            format!("<tr{style}><{tag} align=\"left\">{}</{tag}>{cells}</tr>\n", escaped(name))
        };
        let head =
            line("th", " style=\"background: #f2f4f7\"", self.title, ["Input", "Output", "Error"].map(Into::into));
        let row =
            |(name, counts): &(String, RecordCounts)| line("td", "", name, counts.to_array().map(|n| n.to_string()));
        [head].into_iter().chain(self.rows.iter().map(row)).collect()
    }
}
