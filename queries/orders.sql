-- Distinct n-grams of each order, as the text views list them, without a scan.
-- The counts of counts leave out the unigram <s>, so it is added back.
SELECT n, sum(by_count) + (n = 1 AND EXISTS (SELECT 1 FROM unigrams WHERE w1 = '<s>')) AS ngrams
FROM count_buckets
GROUP BY n
ORDER BY n;
