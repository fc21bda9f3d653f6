import { type KnownError, networkErrors } from "../shared/known-errors.ts";

const answered = (code: number): RegExp => new RegExp(`(status code|Error) ${code}`);

/** Whether the operator's message says that RabbitMQ answered with this HTTP status. */
export function hasAnswered(message: string | undefined, code: number): boolean {
  return answered(code).test(message ?? "");
}

/** The operator gives every error one reason. Only the message tells them apart. */
export const knownErrors: KnownError[] = [
  ...networkErrors("RabbitMQ's management API"),
  [
    /no ServiceReference set|no status\.binding set/,
    "its RabbitmqCluster has not been set up",
    "Check that the cluster operator is running, and has made that cluster ready.",
  ],
  [
    /Vault|secret store/,
    "the operator cannot get RabbitMQ's login from Vault",
    "Check the operator's VAULT_ADDR and role, and the path that the cluster names.",
  ],
  [
    /[Ss]ecret \S+ not found|could not find password secret|failed to retrieve generated credentials/,
    "a Secret that the operator needs for it is missing",
    "Restore the Secret that the message names. The operator sees only Secrets labelled rabbitmq.com/topology-operator=true.",
  ],
  [
    /could not find (key|username key)|key \S+ missing from credentials|no uri secret provided/,
    "a Secret that the operator needs for it lacks a key",
    "Add the key that the message names.",
  ],
  [
    /missing User/,
    "the User that it refers to does not exist, or is not ready",
    "Create that User, or correct spec.userReference.",
  ],
  [
    /(status code|Error) 401|401 Unauthorized/,
    "RabbitMQ does not accept the operator's login",
    "Make the password in the cluster's default-user Secret, or the connection Secret, match RabbitMQ's.",
  ],
  [
    answered(404),
    "RabbitMQ lacks something that it depends on",
    "Declare its vhost first, and for a binding its source and destination.",
  ],
  [
    answered(400),
    "RabbitMQ refuses its settings",
    "One of this name may exist with other settings, or an argument or a plugin may be unknown. RabbitMQ's log says which.",
  ],
];
