//! Passwords, hashed with Argon2id.

use argon2::Argon2;
use argon2::password_hash::phc::PasswordHash;
use argon2::password_hash::{PasswordHasher, PasswordVerifier};
use remora_store::{Account, Enrolment, Member};
use tokio::sync::Semaphore;

use super::{AccountError, account_name};
use crate::{Authority, Limit};

/// In characters.
pub const SHORTEST_PASSWORD: usize = 8;
const LONGEST_PASSWORD: usize = 1024;

/// A hash takes 19 MiB and a core, which those who are typing need more.
static HASHING: Semaphore = Semaphore::const_new(2);

impl Authority {
    /// The account's name, if this is its password. `address` is where the try comes from.
    pub async fn check_password(
        &self,
        name: &str,
        password: &str,
        address: &str,
    ) -> Result<String, AccountError> {
        let name = account_name(name).map_err(|_| AccountError::WrongPassword)?;
        let is_allowed = self.allows(Limit::GuessesByAddress, address).await
            && self.allows(Limit::Guesses, &format!("{name} {address}")).await
            && self.allows(Limit::GuessesByAccount, &name).await;
        if !is_allowed {
            return Err(AccountError::TooManyTries);
        }
        let (account, password) = (self.store.account(&name).await?, password.to_owned());
        let is_right = with_argon2(move |argon2| match account {
            Some(Account::Password(hash)) => PasswordHash::new(&hash)
                .is_ok_and(|hash| argon2.verify_password(password.as_bytes(), &hash).is_ok()),
            // The same work, so that the time does not tell which names exist.
            _ => {
                _ = std::hint::black_box(argon2.hash_password(password.as_bytes()));
                false
            }
        });
        if is_right.await? { Ok(name) } else { Err(AccountError::WrongPassword) }
    }

    /// Sets an account's password, and signs it out everywhere.
    pub async fn set_password(&self, name: &str, password: &str) -> Result<(), AccountError> {
        self.store.set_password(&account_name(name)?, hash(password).await?).await??;
        Ok(self.catch_up().await?)
    }

    /// Makes an account that is a member.
    pub async fn add_account(&self, member: Member, password: &str) -> Result<(), AccountError> {
        self.check_workspace(&member.workspace)?;
        let member = Member { name: account_name(&member.name)?, ..member };
        let account = Some(Account::Password(hash(password).await?));
        Ok(self
            .store
            .enrol(Enrolment::<()> { member, account, ticket: None, is_first: false })
            .await??)
    }
}

pub async fn hash(password: &str) -> Result<String, AccountError> {
    if !(SHORTEST_PASSWORD..=LONGEST_PASSWORD).contains(&password.chars().count()) {
        return Err(AccountError::Password);
    }
    let password = password.to_owned();
    let hash = with_argon2(move |argon2| argon2.hash_password(password.as_bytes())).await?;
    hash.map(|hash| hash.to_string()).map_err(|_| AccountError::Unavailable)
}

async fn with_argon2<T: Send + 'static>(
    work: impl FnOnce(Argon2<'_>) -> T + Send + 'static,
) -> Result<T, AccountError> {
    // The turn goes along, since the work does not stop when its request is dropped.
    let turn = HASHING.acquire().await;
    let done = tokio::task::spawn_blocking(move || (work(Argon2::default()), turn).0).await;
    done.map_err(|_| AccountError::Unavailable)
}
