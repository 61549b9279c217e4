//! The result of a statement. Its first rows come with the answer, and the others in chunks from a store.

use std::collections::VecDeque;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use millrace_connect::Waiter;
use millrace_stage::Json;
use serde::Deserialize;

use super::transport::Transport;
use super::{Column, Error, arrow};

/// Each cell as Snowflake's JSON results write it, which its [`Column`] can read.
pub type Row = Vec<Option<String>>;

/// It holds one chunk at a time, and ends after an error.
pub struct Rows {
    pub columns: Vec<Column>,
    pub total: u64,
    /// For an INSERT, UPDATE, DELETE or MERGE, how many rows it changed.
    pub changed: Option<u64>,
    pub query_id: String,
    rows: std::vec::IntoIter<Row>,
    chunks: VecDeque<String>,
    chunk_headers: Vec<(String, String)>,
    is_arrow: bool,
    transport: Transport,
    waiter: Waiter,
}

impl Rows {
    pub(super) fn new(mut data: Json, transport: Transport, waiter: Waiter) -> Result<Self, Error> {
        let text = |value: &Json| value.as_str().unwrap_or_default().to_owned();
        let columns: Vec<_> = data["rowtype"].as_array().into_iter().flatten().map(Column::of).collect();
        let is_arrow = data["queryResultFormat"] == "arrow";
        let rows: Vec<Row> = if is_arrow {
            let bytes = STANDARD.decode(data["rowsetBase64"].as_str().unwrap_or_default());
            arrow::rows(&bytes.map_err(|_| Error::garbled("rows"))?, &columns)?
        } else {
            let rows = Option::deserialize(data.get_mut("rowset").map(Json::take).unwrap_or_default());
            rows.map_err(|_| Error::garbled("rows"))?.unwrap_or_default()
        };
        let is_change = data["statementTypeId"].as_u64().is_some_and(|kind| (0x3000..=0x3500).contains(&kind));
        let counts = rows
            .first()
            .into_iter()
            .flatten()
            .zip(&columns)
            .filter(|(_, column)| !column.name.contains("multi-joined"));
        let changed = is_change.then(|| counts.filter_map(|(count, _)| count.as_ref()?.parse::<u64>().ok()).sum());
        let chunk_headers = match (data["chunkHeaders"].as_object(), data["qrmk"].as_str()) {
            (Some(headers), _) => headers.iter().map(|(name, value)| (name.clone(), text(value))).collect(),
            (None, Some(key)) => [("algorithm", "AES256"), ("key", key)]
                .map(|(name, value)| (format!("x-amz-server-side-encryption-customer-{name}"), value.to_owned()))
                .into(),
            (None, None) => Vec::new(),
        };
        Ok(Self {
            columns,
            total: data["total"].as_u64().unwrap_or(rows.len() as u64),
            changed,
            query_id: text(&data["queryId"]),
            rows: rows.into_iter(),
            chunks: data["chunks"].as_array().into_iter().flatten().map(|chunk| text(&chunk["url"])).collect(),
            chunk_headers,
            is_arrow,
            transport,
            waiter,
        })
    }

    /// Reads all of a small result, and gives the named columns of each row. A null is empty.
    pub fn texts<const N: usize>(self, names: [&str; N]) -> Result<Vec<[String; N]>, Error> {
        let places = names.map(|name| self.columns.iter().position(|column| column.name.eq_ignore_ascii_case(name)));
        if places.contains(&None) {
            return Err(Error::garbled("columns"));
        }
        let pick = |row: Row| places.map(|at| at.and_then(|at| row.get(at)?.clone()).unwrap_or_default());
        self.map(|row| row.map(pick)).collect()
    }

    fn fetch(&self, url: &str) -> Result<Vec<Row>, Error> {
        let url = self.transport.store_url(url)?;
        let request = |_| {
            let request = self.transport.client.get(url.clone());
            self.chunk_headers.iter().fold(request, |request, (name, value)| request.header(name, value))
        };
        let bytes = self.waiter.wait(self.transport.transfer(request))??;
        if self.is_arrow {
            return arrow::rows(&bytes, &self.columns);
        }
        // A chunk of JSON is rows with commas between, and no brackets round them.
        serde_json::from_slice(&[b"[", &bytes[..], b"]"].concat()).map_err(|_| Error::garbled("rows"))
    }
}

impl Iterator for Rows {
    type Item = Result<Row, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            if let Some(row) = self.rows.next() {
                return Some(Ok(row));
            }
            let url = self.chunks.pop_front()?;
            match self.fetch(&url) {
                Ok(rows) => self.rows = rows.into_iter(),
                Err(error) => {
                    self.chunks.clear();
                    return Some(Err(error));
                }
            }
        }
    }
}
