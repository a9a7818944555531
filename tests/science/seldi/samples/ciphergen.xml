<?xml version="1.0"?>
<spectrum>
<spectrumName>Simulated</spectrumName>
<sampleProps><arrayBarcode>0042</arrayBarcode><spotName>C</spotName><sampleName>K7M2</sampleName></sampleProps>
<processingParameters><massCalibration>
<massCalibrationEquation>Quadratic</massCalibrationEquation>
<massCalibrationA>2.5e8</massCalibrationA>
<massCalibrationB>0.001</massCalibrationB>
<massCalibrationT0>2e-5</massCalibrationT0>
<massCalibrationU>20000</massCalibrationU>
<spotCorrectionFactor>1.01</spotCorrectionFactor>
<spotCorrectionEnabled>false</spotCorrectionEnabled>
</massCalibration></processingParameters>
<tofData>
<tofDataNumSamples>4</tofDataNumSamples>
<tofDataMultiplier>0.25</tofDataMultiplier>
<tofDataTimeZero>1e-5</tofDataTimeZero>
<tofDataTimeDelta>1e-5</tofDataTimeDelta>
<tofDataSamples>10 20 400 30</tofDataSamples>
</tofData>
</spectrum>
