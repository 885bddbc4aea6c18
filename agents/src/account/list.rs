//! The ordered accounts of one computer.

use local::Config;

use super::{Account, AccountError, AgentKind, find_program};

/// A fallback chain: a worker uses the first account that is neither resting nor stopped.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Accounts(Vec<Account>);

impl Accounts {
    /// An entry with a mistake keeps its place, as an account that is never [ready](Account::readiness).
    pub fn of(config: &Config) -> Self {
        let mut accounts = Vec::<Account>::new();
        for entry in &config.accounts {
            let agent = entry.agent_name.parse::<AgentKind>();
            let kind = *agent.as_ref().unwrap_or(&AgentKind::Command);
            let mut account = Account { entry: entry.clone(), ..Account::new(kind) };
            let twin = accounts.iter().find(|earlier| earlier.name() == account.name());
            let mistake = match (&agent, account.missing_setting(), twin) {
                // A value that is wrong reads as missing, and has been named.
                _ if !entry.mistakes.is_empty() => None,
                (Err(AccountError::UnknownAgent { advice, .. }), ..) => {
                    Some(format!("this account's `agent` is unknown. {advice}"))
                }
                (_, Some(setting), _) => Some(format!("an account for {kind} needs a `{setting}`.")),
                (.., Some(twin)) => {
                    Some(format!("the account on line {} has the same name. Give one a `name`.", twin.line))
                }
                _ => (entry.price.is_some() && entry.price_per_mission.is_some())
                    .then(|| "this account has both `price` and `price_per_mission`. Keep one.".into()),
            };
            account.mistakes.extend(mistake.map(|mistake| (entry.line, mistake)));
            if twin.is_some() || agent.is_err() && entry.name.is_none() {
                account.name = Some(format!("line {}", entry.line));
            }
            accounts.push(account);
        }
        let key_variables: Vec<String> = accounts.iter().flat_map(Account::secret_variables).collect();
        for account in &mut accounts {
            account.key_variables.clone_from(&key_variables);
        }
        Self(accounts)
    }

    /// The configured accounts, or else the agent CLIs on `PATH`, each under its own login. None is run to find out.
    pub fn or_detected(self) -> Self {
        let installed = AgentKind::CLIS.into_iter().filter(|cli| find_program(cli.name()).is_some());
        let usable = installed.map(Account::new).filter(|account| !account.lacks_a_served_login());
        if self.0.is_empty() { Self(usable.collect()) } else { self }
    }

    /// Whether [`Self::or_detected`] would pass over a Gemini CLI that is installed.
    pub fn passes_over_gemini(&self) -> bool {
        self.0.is_empty() && find_program("gemini").is_some() && Account::new(AgentKind::Gemini).lacks_a_served_login()
    }

    /// The account that `--agent NAME` means: a configured one, or else that agent with its defaults.
    pub fn named(&self, name: &str) -> Result<Account, AccountError> {
        if let Some(account) = self.0.iter().find(|account| account.name() == name) {
            return Ok(account.clone());
        }
        let agent = name.parse()?;
        let key_variables = self.0.first().map(|account| account.key_variables.clone()).unwrap_or_default();
        let configured = self.0.iter().find(|account| account.agent == agent).cloned();
        Ok(configured.unwrap_or(Account { key_variables, ..Account::new(agent) }))
    }

    pub fn iter(&self) -> impl Iterator<Item = &Account> {
        self.0.iter()
    }

    pub fn into_vec(self) -> Vec<Account> {
        self.0
    }
}
