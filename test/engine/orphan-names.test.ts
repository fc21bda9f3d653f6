import { expect, test } from "vitest";
import { answersTo } from "../../src/engine/ledger/orphan-names.ts";

test.each([
  ["topic.sns/news", true],
  ["Topic.SNS/news", true],
  ["orphan/topic/news", true],
  ["topic.sns/News", false],
  ["topic.sns/news/old", false],
  ["/news", false],
])("a kind has any case, and a name only its own: %s", (word, expected) => {
  const record = { uid: "0123456789", object: { noun: "topic.sns.services.k8s.aws", name: "news" } };
  expect(answersTo(record, word, [])).toBe(expected);
});
