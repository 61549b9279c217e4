//! Work inside a transaction that may be refused without the whole failing.

use sea_orm::ConnectionTrait;

use super::Tx;
use crate::error::{Error, Result};

impl Tx {
    /// Runs `work`. If that is refused, whatever it wrote is undone, and the inner error is the reason.
    pub fn attempt<T>(&self, work: impl Future<Output = Result<T>>) -> impl Future<Output = Result<Result<T, String>>> {
        // An async function holds a future that it is given twice over, and attempts nest: enough to overflow a stack.
        self.attempt_boxed(Box::pin(work))
    }

    async fn attempt_boxed<T>(&self, work: impl Future<Output = Result<T>>) -> Result<Result<T, String>> {
        // Undoing the work must not give the turn away.
        self.take_turn().await?;
        // MariaDB forgets a savepoint when one inside it has the same name.
        let savepoint = format!("SAVEPOINT attempt_{}", super::new_id());
        self.execute_unprepared(&savepoint).await?;
        let outcome = match work.await {
            Ok(value) => Ok(value),
            Err(Error::Refused(_, refusal)) => {
                self.execute_unprepared(&format!("ROLLBACK TO {savepoint}")).await?;
                Err(refusal.message)
            }
            Err(error) => return Err(error),
        };
        self.execute_unprepared(&format!("RELEASE {savepoint}")).await?;
        Ok(outcome)
    }
}
