//! What signing in keeps: accounts and their memberships, tokens, tickets and signing keys.

mod accounts;
mod keys;
mod tickets;
mod tokens;

pub use accounts::{Account, Conflict, Enrolment, Member, Role};
pub use keys::SigningKey;
pub use tickets::TicketKey;
pub use tokens::{Revocation, Scope, TokenKind, TokenRecord};

use crate::sql::{Db, Row, cells};
use crate::tables::expire;
use crate::{DAY, Database, Millis, Result, failed, now};

/// No JWT lasts this long, so neither a revocation nor a replaced key matters afterwards.
const MEMORY: Millis = 91 * DAY;

impl Database {
    /// Drops the credentials that have expired.
    pub async fn prune_credentials(&self) -> Result<()> {
        let prune = |db: &dyn Db| {
            for sql in [
                // The last one stays, since the next takes its number from it.
                "DELETE FROM revocations WHERE at < $1 AND number < (SELECT max(number) FROM revocations)",
                "DELETE FROM signing_keys WHERE created_at < (SELECT max(created_at) FROM signing_keys WHERE created_at < $1)",
            ] {
                db.run(sql, &cells![now() - MEMORY])?;
            }
            Ok(expire(db, "tickets", "hash", "expires_at", now())?
                | expire(db, "tokens", "id", "expires_at", now())?)
        };
        while self.write(prune).await? {}
        Ok(())
    }

    /// One lock covers members, tokens and revocations. So no token outlives the membership that it
    /// rests on, and revocations become visible in the order of their numbers.
    async fn write_alone<T: Send + 'static>(
        &self,
        work: impl FnOnce(&dyn Db) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.write(move |db| db.lock("credentials").and_then(|()| work(db))).await
    }
}

fn parsed<T: std::str::FromStr<Err = strum::ParseError>>(row: &mut Row) -> Result<T> {
    row.next::<String>()?.parse().map_err(failed)
}
