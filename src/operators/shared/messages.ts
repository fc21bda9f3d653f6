// What operators and brokers say, made fit for a screen. Data output keeps the raw text.

const longestMessage = 500;

/** A broker's HTTP error. */
export interface BrokerAnswer {
  status: number;
  /** Empty if the broker gave no reason. */
  text: string;
}

/** Controllers embed the broker's error in their messages in the format of the Open Service Broker client. */
export function brokerAnswerIn(message: string | undefined = ""): BrokerAnswer | undefined {
  const start = /Status: (\d{3}); ErrorMessage: /.exec(message);
  if (start === null) return undefined;
  const fields = message.slice(start.index + start[0].length).split(/; (?:Description|ResponseError): /);
  const [error, description, unreadable] = fields.map((field) => (field === "<nil>" ? "" : field));
  const text = [error, description].filter(Boolean).join(": ");
  return {
    status: Number(start[1]),
    text: text || (unreadable ? `its reply is unreadable (${unreadable})` : ""),
  };
}

/** "acme answered 500: disk on fire". Any other message is only shortened. */
export function readableMessage(message: string, broker?: string): string {
  const answer = brokerAnswerIn(message);
  if (answer === undefined) return shortened(message);
  const speaker = broker ?? /ServiceBroker "([^"]{1,253})"/.exec(message)?.[1] ?? "the broker";
  return shortened(`${speaker} answered ${answer.status}${answer.text && `: ${answer.text}`}`);
}

function shortened(text: string): string {
  if (text.length <= longestMessage) return text;
  return `${text.slice(0, longestMessage)}… (${text.length - longestMessage} more characters)`;
}
