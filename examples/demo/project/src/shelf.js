export function runningLow(items) {
  return items.filter(({ count }) => count < 2);
}
