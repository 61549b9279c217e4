//! Sending a batch's messages.

use std::time::Instant;

use lettre::Message;
use lettre::transport::smtp::client::AsyncSmtpConnection;
use millrace_connect::Waiter;
use millrace_record::{Record, RecordError};
use millrace_stage::{Checkpointed, Context, Destination, Output, SettingError, StageError};

use super::letter::Letter;
use super::session::Server;
use crate::socket::TRUSTED_IDLE;
use crate::trouble::Trouble;

/// Servers limit how many messages one connection may carry.
const PER_CONNECTION: u32 = 20;

pub struct Mailer {
    server: Server,
    letters: Vec<Letter>,
    context: Context,
    open: Option<Open>,
}

struct Open {
    connection: AsyncSmtpConnection,
    used_at: Instant,
    sent: u32,
}

impl Checkpointed for Mailer {
    fn check(&self) -> Result<(), SettingError> {
        Waiter::until_stop(&self.context).wait(self.server.verify())??;
        Ok(())
    }
}

impl Destination for Mailer {
    fn write(&mut self, records: Vec<Record>, output: &mut Output) -> Result<(), StageError> {
        let waiter = Waiter::until_halt(&self.context);
        for record in records {
            let composed = self.letters.iter().map(|letter| letter.compose(&self.server.from, &record));
            let mut outcome = Ok(());
            match composed.collect::<Result<Vec<_>, _>>() {
                Ok(messages) => {
                    for message in messages.iter().flatten() {
                        outcome = outcome.and(waiter.wait(self.send(message))??);
                    }
                }
                Err(error) => outcome = Err(error),
            }
            if let Err(error) = outcome {
                output.reject(record, error);
            }
        }
        Ok(())
    }
}

impl Mailer {
    pub fn new(server: Server, letters: Vec<Letter>, context: &Context) -> Self {
        Self { server, letters, context: context.clone(), open: None }
    }

    async fn send(&mut self, message: &Message) -> Result<Result<(), RecordError>, Trouble> {
        let Open { mut connection, sent, .. } = self.resume().await?;
        if let Err(refusal) = self.server.send(&mut connection, message).await? {
            // If it is the sender that is refused by now, that fails the run.
            self.open = Some(self.resume().await?);
            return Ok(Err(RecordError::new("EMAIL_05", format!("The server refused its message: {refusal}."))));
        }
        self.open = Some(Open { connection, used_at: Instant::now(), sent: sent + 1 });
        Ok(Ok(()))
    }

    async fn resume(&mut self) -> Result<Open, Trouble> {
        if let Some(mut open) = self.open.take().filter(|open| open.sent < PER_CONNECTION)
            && (open.used_at.elapsed() < TRUSTED_IDLE || self.server.is_listening(&mut open.connection).await)
        {
            return Ok(open);
        }
        Ok(Open { connection: self.server.connect().await?, used_at: Instant::now(), sent: 0 })
    }
}
