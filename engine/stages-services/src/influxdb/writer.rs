//! Writing a batch as one request, which is halved until the records that InfluxDB refuses are found. A point that is
//! written twice on the way only replaces itself.

use millrace_connect::Waiter;
use millrace_record::{Record, RecordError};
use millrace_stage::{Checkpointed, Context, Destination, Json, Output, SettingError, StageError};

use super::Target;
use super::client::Client;
use super::connection::Influx;
use super::shape::Shape;
use crate::trouble::Trouble;

pub(super) struct Writer {
    influx: Influx,
    target: Target,
    shape: Shape,
    context: Context,
    client: Option<Client>,
    /// The last time given to a point, in nanoseconds. Two points of a series with one time would be one point.
    clock: i64,
}

impl Checkpointed for Writer {
    fn check(&self) -> Result<(), SettingError> {
        let client = Client::new(&self.influx)?;
        Ok(Waiter::until_stop(&self.context).wait(self.needs_creating(&client))?.map(drop)?)
    }

    fn restore(&mut self, _: Option<&Json>) -> Result<(), StageError> {
        if !self.target.create_database {
            return Ok(());
        }
        let (client, waiter) = (Client::new(&self.influx)?, Waiter::until_halt(&self.context));
        if waiter.wait(self.needs_creating(&client))?? {
            waiter.wait(client.create_database(&self.target.database))??;
            self.context.log.info(format!("Created the database {}.", self.target.database));
        }
        Ok(())
    }
}

impl Destination for Writer {
    fn write(&mut self, records: Vec<Record>, output: &mut Output) -> Result<(), StageError> {
        self.clock = self.clock.max(i64::try_from(jiff::Timestamp::now().as_nanosecond()).unwrap_or_default());
        let mut entries = Vec::with_capacity(records.len());
        for record in records {
            self.clock += 1;
            match self.shape.lines(&record, self.clock, &self.context.environment.time_zone) {
                Ok(lines) if lines.is_empty() => {}
                Ok(lines) => entries.push((record, lines)),
                Err(error) => output.reject(record, error),
            }
        }
        let client = self.client.take().map_or_else(|| Client::new(&self.influx), Ok)?;
        self.send(&client, entries, output)?;
        self.client = Some(client);
        Ok(())
    }
}

impl Writer {
    pub fn new(influx: Influx, target: Target, shape: Shape, context: &Context) -> Self {
        Self { influx, target, shape, context: context.clone(), client: None, clock: 0 }
    }

    async fn needs_creating(&self, client: &Client) -> Result<bool, Trouble> {
        match client.try_writing(&self.target).await {
            Err(trouble) if self.target.create_database && trouble.field() == "database" => Ok(true),
            tried => tried.map(|()| false),
        }
    }

    fn send(&self, client: &Client, mut entries: Vec<(Record, String)>, output: &mut Output) -> Result<(), Trouble> {
        if entries.is_empty() {
            return Ok(());
        }
        let body: String = entries.iter().map(|(_, lines)| lines.as_str()).collect();
        match Waiter::until_halt(&self.context).wait(client.write(&self.target, &body))?? {
            Ok(()) => Ok(()),
            Err(reason) if entries.len() == 1 => {
                let error = RecordError::new("refused_point", format!("InfluxDB refused it: {reason}."));
                output.reject(entries.remove(0).0, error);
                Ok(())
            }
            Err(_) => {
                let later = entries.split_off(entries.len() / 2);
                self.send(client, entries, output).and_then(|()| self.send(client, later, output))
            }
        }
    }
}
