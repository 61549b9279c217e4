//! Rows of parameter values from CSV or JSON. No message quotes a value, since it may be a secret.

use millrace_model::{Parameters, scalar_text};
use serde_json::Value;

use super::instances::{Dynamic, check_count, in_row};
use crate::error::{Error, Result};

/// Spreadsheets copy with tabs, and save with commas or semicolons.
const DELIMITERS: [u8; 3] = [b'\t', b';', b','];

/// An empty cell, like a null, leaves the parameter to the template.
pub fn rows(text: &[u8], dynamic: &Dynamic) -> Result<Vec<Parameters>> {
    let text = str::from_utf8(text).map_err(|_| Error::bad_request("This is not UTF-8 text. Save it as UTF-8."))?;
    let text = text.trim_start_matches('\u{feff}');
    let rows = match text.trim_start().chars().next() {
        None => return Err(Error::bad_request("There is nothing to read. Give CSV with a heading, or JSON.")),
        Some('[' | '{') => from_json(text, dynamic)?,
        Some(_) => from_csv(text.trim_start_matches(['\r', '\n']), dynamic)?,
    };
    check_count(rows.len())?;
    Ok(rows)
}

/// A list of objects, or one object.
fn from_json(text: &str, dynamic: &Dynamic) -> Result<Vec<Parameters>> {
    let parsed =
        serde_json::from_str(text).map_err(|cause| Error::bad_request(format!("This is not JSON: {cause}.")))?;
    let read = |row: Value| {
        let Value::Object(row) = row else {
            return Err(Error::bad_request("Write it as an object, such as {\"NAME\": \"value\"}."));
        };
        let mut values = Parameters::new();
        for (name, value) in row {
            dynamic.check(&name)?;
            if !value.is_null() {
                let fault = || Error::bad_request(format!("The value of {name} must be text. Put it in quotes."));
                values.insert(name.clone(), scalar_text(&value).ok_or_else(fault)?);
            }
        }
        Ok(values)
    };
    let rows = if let Value::Array(rows) = parsed { rows } else { vec![parsed] };
    rows.into_iter().enumerate().map(|(at, row)| read(row).map_err(|error| in_row(at, error))).collect()
}

fn from_csv(text: &str, dynamic: &Dynamic) -> Result<Vec<Parameters>> {
    let heading = text.lines().next().unwrap_or_default().as_bytes();
    // Without one in the heading there is one column, whose values may hold any of them.
    let delimiter = DELIMITERS.into_iter().find(|delimiter| heading.contains(delimiter)).unwrap_or(0);
    // Whoever types a space after each delimiter of the heading does so in the rows too.
    let trim = if heading.windows(2).any(|pair| pair == [delimiter, b' ']) { csv::Trim::All } else { csv::Trim::None };
    let mut reader =
        csv::ReaderBuilder::new().delimiter(delimiter).trim(trim).flexible(true).from_reader(text.as_bytes());
    let unreadable = |cause: csv::Error| Error::bad_request(format!("This is not CSV: {cause}."));
    let names: Vec<_> = reader.headers().map_err(unreadable)?.iter().map(|name| name.trim().to_owned()).collect();
    for (at, name) in names.iter().enumerate() {
        dynamic.check(name).map_err(|error| super::about("The first line must name parameters", error).at("rows"))?;
        if names[..at].contains(name) {
            return Err(Error::bad_request(format!("The first line names {name} twice.")).at("rows"));
        }
    }
    let records = reader.records().collect::<Result<Vec<_>, _>>().map_err(unreadable)?;
    let read = |(at, record): (usize, &csv::StringRecord)| {
        // The reader takes all that follows an open quote for one value.
        let is_unclosed = at + 1 == records.len()
            && record.iter().next_back().is_some_and(|last| last.contains('\n'))
            && !text.trim_end().ends_with('"');
        let fault = match record.len() {
            _ if is_unclosed => "A quote is never closed.".to_owned(),
            cells if cells != names.len() => format!("It needs {} values, and has {cells}.", names.len()),
            _ => {
                let given = names.iter().zip(record).filter(|(_, value)| !value.is_empty());
                return Ok(given.map(|(name, value)| (name.clone(), value.to_owned())).collect());
            }
        };
        Err(in_row(at, Error::bad_request(fault)))
    };
    records.iter().enumerate().map(read).collect()
}
